import {
  type ExecutionArgs,
  GraphQLError,
  getOperationAST,
  getVariableValues,
  type OperationDefinitionNode,
} from "graphql";
import { badInput, Fault } from "../base/fault.ts";
import type { Exchange } from "./exchange.ts";
import { costOf, type OperationCost } from "./operation-cost.ts";

export interface Admitted {
  operation: OperationDefinitionNode;
  cost: OperationCost;
}

const lastCosts = new WeakMap<OperationDefinitionNode, { variables: string; cost: OperationCost }>();

/** All that a cost can depend on: booleans for directives, numbers for page sizes, and the lengths of lists. */
function costRelevant(variables: Record<string, unknown>): string {
  let summary = "";
  for (const [name, value] of Object.entries(variables)) {
    const isOpaque = typeof value === "string" || (typeof value === "object" && value !== null);
    summary += `${name}=${Array.isArray(value) ? value.length : isOpaque || value};`;
  }
  return summary;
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

  const variables = costRelevant(coerced);
  const last = lastCosts.get(operation);
  if (last?.variables === variables) return { operation, cost: last.cost };
  const cost = costOf(schema, document, operation, coerced);
  lastCosts.set(operation, { variables, cost });
  return { operation, cost };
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
