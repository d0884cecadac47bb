import {
  type ExecutionArgs,
  GraphQLError,
  getOperationAST,
  getVariableValues,
  type OperationDefinitionNode,
} from "graphql";
import { badInput, Fault } from "../../base/fault.ts";
import { costOf, type OperationCost } from "../../limits/operation-cost.ts";
import type { Exchange } from "./exchange.ts";

export interface Admitted {
  operation: OperationDefinitionNode;
  cost: OperationCost;
}

/** The last cost of each operation, with the variables that it was worked out from. */
const lastCosts = new WeakMap<
  OperationDefinitionNode,
  { schema: unknown; used: [string, unknown][]; cost: OperationCost }
>();

function cachedCostOf(
  { schema, document }: ExecutionArgs,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
) {
  const last = lastCosts.get(operation);
  if (last?.schema === schema && last.used.every(([name, value]) => variables[name] === value))
    return last.cost;

  const used = new Map<string, unknown>();
  const noting =
    <Result>(trap: (target: object, name: string) => Result) =>
    (target: object, name: string) => {
      used.set(name, variables[name]);
      return trap(target, name);
    };
  const watched = new Proxy(variables, {
    get: noting(Reflect.get),
    getOwnPropertyDescriptor: noting(Reflect.getOwnPropertyDescriptor),
  });
  const cost = costOf(schema, document, operation, watched as typeof variables);
  // Text and lists are a caller's own, and may be large, so a cost that looked at any is not kept.
  const isPlain = (value: unknown) =>
    value == null || typeof value === "number" || typeof value === "boolean";
  if ([...used.values()].every(isPlain)) lastCosts.set(operation, { schema, used: [...used], cost });
  return cost;
}

/** The checks between validation and execution. It throws before any API call has been made. */
export function admit(args: ExecutionArgs, exchange: Exchange): Admitted {
  const { schema, document, operationName, variableValues } = args;
  // Yoga has already refused a document without the operation.
  const operation = getOperationAST(document, operationName) as OperationDefinitionNode;
  exchange.operation = { type: operation.operation, name: operation.name?.value };
  assertTransportFits(exchange);

  // Stopping at the first error matters: each one quotes the whole variable, solver and all.
  const { coerced, errors } = getVariableValues(
    schema,
    operation.variableDefinitions ?? [],
    variableValues ?? {},
    {
      maxErrors: 1,
    },
  );
  if (!coerced) throw new GraphQLError(errors[0]?.message ?? "", { nodes: errors[0]?.nodes });

  return { operation, cost: cachedCostOf(args, operation, coerced) };
}

function assertTransportFits({ operation, mayMutate, mayStream }: Exchange): void {
  if (operation?.type === "mutation" && !mayMutate) {
    throw badInput(
      "Send a mutation as an HTTP POST that accepts JSON. WebSocket and event-stream clients " +
        "send an operation again when they reconnect, which would create a second Run.",
    );
  }
  if (operation?.type === "subscription" && !mayStream) {
    const message =
      "A subscription needs a WebSocket, or an Accept header with text/event-stream or multipart/mixed.";
    throw new Fault("BAD_REQUEST", message, { httpStatus: 406 });
  }
}
