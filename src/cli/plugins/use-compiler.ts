import * as graphql from "graphql";
import {
  createSourceEventStream,
  type DocumentNode,
  type ExecutionArgs,
  type ExecutionResult,
  GraphQLError,
  type GraphQLSchema,
  getOperationAST,
  type OperationDefinitionNode,
} from "graphql";
import type { CompiledQuery } from "graphql-jit";
import { isAsyncIterable, mapAsyncIterator, type Plugin } from "graphql-yoga";
import { LRUCache } from "lru-cache";
import { whenReady } from "../../base/maybe-promise.ts";
import { parsedBytes } from "../../limits/document-cache.ts";
import { shapesOf } from "../../limits/document-shape.ts";
import { KIB, MIB } from "../../limits/limits.ts";

/** Compiling costs as much as dozens of plain runs, so an operation must first show that it recurs. */
const PLAIN_RUNS = 3;
/** Compile time grows faster than the operation does. */
const MAX_COMPILED_SELECTIONS = 500;
const COMPILED_BYTES_PER_SELECTION = 4 * KIB;

/** One operation of one document on one schema. */
interface Usage {
  runs: number;
}

/**
 * Runs repeated queries and subscriptions with graphql-jit, which saves about 40% of the CPU for a small query.
 * Envelop's plugin for this ignores `operationName`, and so can run a document's mutation when asked for its query.
 */
export function useCompiler(): Plugin {
  const usages = new WeakMap<GraphQLSchema, WeakMap<DocumentNode, Map<OperationDefinitionNode, Usage>>>();
  const compiledQueries = new LRUCache<Usage, CompiledQuery>({ maxSize: 16 * MIB });

  function compiledFor(args: ExecutionArgs): CompiledQuery | undefined {
    const operation = getOperationAST(args.document, args.operationName);
    // A mutation spends credits and is rare, so it stays with Yoga's executor.
    if (!operation || operation.operation === "mutation") return undefined;
    const ofSchema = entryOf(usages, args.schema, () => new WeakMap());
    const ofDocument = entryOf(ofSchema, args.document, () => new Map());
    const usage = entryOf(ofDocument, operation, () => ({ runs: 0 }));
    const compiled = compiledQueries.get(usage);
    if (!compiled && ++usage.runs === PLAIN_RUNS) void compile(args, operation, usage);
    return compiled;
  }

  async function compile(args: ExecutionArgs, operation: OperationDefinitionNode, usage: Usage) {
    const { schema, document, operationName } = args;
    const selections = shapesOf(document).get(operation)?.selections ?? Infinity;
    // Compiled code builds plain objects, where an alias named __proto__ would be lost.
    if (selections > MAX_COMPILED_SELECTIONS || document.loc?.source.body.includes("__proto__")) return;
    // Loaded on first use: it would add a fifth to the time to start.
    const { compileQuery, isCompiledQuery } = await import("graphql-jit");
    const compiled = compileQuery(schema, document, operationName ?? undefined);
    if (!isCompiledQuery(compiled)) return;
    // An entry keeps its whole document alive, so that counts too.
    compiledQueries.set(usage, compiled, {
      size: parsedBytes(document) + selections * COMPILED_BYTES_PER_SELECTION,
    });
    // If it is evicted, it is compiled again after as many runs.
    usage.runs = 0;
  }

  return {
    onExecute({ executeFn, setExecuteFn }) {
      setExecuteFn((args) => {
        const compiled = compiledFor(args);
        return compiled ? run(compiled, args, args.rootValue) : executeFn(args);
      });
    },
    onSubscribe({ subscribeFn, setSubscribeFn }) {
      setSubscribeFn(async (args) => {
        const compiled = compiledFor(args);
        if (!compiled) return subscribeFn(args);
        // graphql-jit's own `subscribe` passes the operation's variables in place of the field's arguments.
        const source = await createSourceEventStream(validated(args));
        return isAsyncIterable(source)
          ? mapAsyncIterator(source, (event) => run(compiled, args, event))
          : source;
      });
    },
  };
}

/** graphql 17's createSourceEventStream takes arguments that have been through a function which 16 lacks. */
function validated(args: ExecutionArgs) {
  const validate: unknown = Reflect.get(graphql, "validateSubscriptionArgs");
  return typeof validate === "function" ? validate(args) : args;
}

function run(compiled: CompiledQuery, args: ExecutionArgs, rootValue: unknown) {
  return whenReady(compiled.query(rootValue, args.contextValue, args.variableValues), withCauses);
}

/** When a resolver returns a bad value, graphql-jit's error has no cause, and so would pass for one meant to be seen. */
function withCauses(result: ExecutionResult): ExecutionResult {
  if (!result.errors) return result;
  const errors = result.errors.map((error) => {
    const { message, path, locations, originalError } = error;
    if (originalError || !path || message.startsWith("Argument ")) return error;
    return Object.assign(new GraphQLError(message, { path, originalError: new Error(message) }), {
      locations,
    });
  });
  return { ...result, errors };
}

function entryOf<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}
