import { type ExecutionArgs, type ExecutionResult, execute, type OperationDefinitionNode } from "graphql";
import type { CompiledQuery } from "graphql-jit";
import { LRUCache } from "lru-cache";
import { parsedBytes } from "../../limits/document-cache.ts";
import { shapesOf } from "../../limits/document-shape.ts";
import { KIB, MIB } from "../../limits/limits.ts";

/** Compiling costs as much as dozens of plain runs, so an operation must first show that it recurs. */
const PLAIN_RUNS = 3;
/** Compile time grows faster than the operation does. */
const MAX_COMPILED_SELECTIONS = 500;
const COMPILED_BYTES_PER_SELECTION = 4 * KIB;

/** Runs an operation with graphql-js, or with graphql-jit once it has proved to be a repeated one. */
export class Compiler {
  readonly #runs = new WeakMap<OperationDefinitionNode, number>();
  readonly #compiled = new LRUCache<OperationDefinitionNode, CompiledQuery>({ maxSize: 16 * MIB });

  execute(
    args: ExecutionArgs,
    operation: OperationDefinitionNode,
    rootValue?: unknown,
  ): ExecutionResult | Promise<ExecutionResult> {
    const compiled = this.#compiled.get(operation);
    if (!compiled && this.#isDue(operation)) void this.#compile(args, operation);
    return (
      compiled?.query(rootValue, args.contextValue, args.variableValues) ?? execute({ ...args, rootValue })
    );
  }

  #isDue(operation: OperationDefinitionNode): boolean {
    const runs = (this.#runs.get(operation) ?? 0) + 1;
    this.#runs.set(operation, runs);
    // A mutation spends credits and is rare, so it stays with the reference implementation.
    return runs === PLAIN_RUNS && operation.operation !== "mutation";
  }

  async #compile({ schema, document, operationName }: ExecutionArgs, operation: OperationDefinitionNode) {
    const text = document.loc?.source.body ?? "";
    const selections = shapesOf(document).get(operation)?.selections ?? Infinity;
    // Compiled code builds plain objects, where a key of this name would be lost.
    if (selections > MAX_COMPILED_SELECTIONS || text.includes("__proto__")) return;
    // Loaded on first use: it would add a fifth to the time to start.
    const { compileQuery, isCompiledQuery } = await import("graphql-jit");
    const compiled = compileQuery(schema, document, operationName ?? undefined);
    if (!isCompiledQuery(compiled)) return;
    // An entry keeps its whole document alive. If it is evicted, the operation earns its place again.
    this.#compiled.set(operation, compiled, {
      size: parsedBytes(document) + selections * COMPILED_BYTES_PER_SELECTION,
    });
    this.#runs.delete(operation);
  }
}
