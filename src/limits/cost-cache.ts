import type { DocumentNode, GraphQLSchema, OperationDefinitionNode } from "graphql";
import { costOf, type OperationCost } from "./operation-cost.ts";

interface LastCost {
  schema: GraphQLSchema;
  document: DocumentNode;
  /** The variables that the estimate looked at, with their values. */
  used: [string, unknown][];
  cost: OperationCost;
}

const lastCosts = new WeakMap<OperationDefinitionNode, LastCost>();

/** `costOf`, skipped when an operation comes again with the same values for the variables that mattered. */
export const cachedCostOf: typeof costOf = (schema, document, operation, variables) => {
  const last = lastCosts.get(operation);
  const isSameOperation = last?.schema === schema && last.document === document;
  if (isSameOperation && last.used.every(([name, value]) => variables[name] === value)) return last.cost;

  const used = new Map<string, unknown>();
  const recording =
    <Result>(trap: (target: object, name: string) => Result) =>
    (target: object, name: string) => {
      used.set(name, variables[name]);
      return trap(target, name);
    };
  const watched = new Proxy(variables, {
    get: recording(Reflect.get),
    getOwnPropertyDescriptor: recording(Reflect.getOwnPropertyDescriptor),
  });
  const cost = costOf(schema, document, operation, watched as typeof variables);
  // Strings and lists are a caller's private data, and may be large, so they must not stay in this cache.
  const isPlain = (value: unknown) =>
    value == null || typeof value === "number" || typeof value === "boolean";
  if ([...used.values()].every(isPlain))
    lastCosts.set(operation, { schema, document, used: [...used], cost });
  return cost;
};
