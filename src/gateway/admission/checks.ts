import {
  type DocumentNode,
  type ExecutionArgs,
  GraphQLError,
  getVariableValues,
  type OperationDefinitionNode,
  visit,
} from "graphql";
import { badInput } from "../../base/fault.ts";
import { cachedCostOf } from "../../limits/cost-cache.ts";
import type { OperationCost } from "../../limits/operation-cost.ts";
import { badRequest } from "../request-json.ts";
import type { Arrival } from "../request-state.ts";

/** The checks between validation and execution. They throw before any API call has been made. */
export function checkOperation(
  args: ExecutionArgs,
  operation: OperationDefinitionNode,
  arrival: Arrival,
): OperationCost {
  assertTransportFits(operation, arrival);
  refuseIncrementalDelivery(args.document);
  return cachedCostOf(args.schema, args.document, operation, coercedVariables(args, operation));
}

function assertTransportFits(
  { operation }: OperationDefinitionNode,
  { mayMutate, mayStream }: Arrival,
): void {
  if (operation === "mutation" && !mayMutate) {
    throw badInput(
      "Send a mutation as an HTTP POST that accepts JSON. WebSocket and event-stream clients " +
        "send an operation again when they reconnect, which would create a second Run.",
    );
  }
  if (operation === "subscription" && !mayStream) {
    throw badRequest(
      "A subscription needs a WebSocket, or an Accept header with text/event-stream or multipart/mixed.",
      406,
    );
  }
}

const checkedDocuments = new WeakSet<DocumentNode>();

/** Yoga would run a mutation with `@defer`, and only then find that the client can't take a streamed answer. */
function refuseIncrementalDelivery(document: DocumentNode): void {
  if (checkedDocuments.has(document)) return;
  visit(document, {
    Directive({ name: { value: name } }) {
      if (name === "defer" || name === "stream")
        throw badInput(`This gateway doesn't support \`@${name}\`. Remove it, or send two operations.`);
    },
  });
  checkedDocuments.add(document);
}

interface Coercion {
  errors?: readonly GraphQLError[];
  /** In graphql 16. */
  coerced?: Record<string, unknown>;
  /** In graphql 17. */
  variableValues?: { coerced: Record<string, unknown> };
}

function coercedVariables(args: ExecutionArgs, { variableDefinitions = [] }: OperationDefinitionNode) {
  // Each error quotes the whole variable, which may hold a 500 KB solver, so stop at the first.
  const { errors, coerced, variableValues }: Coercion = getVariableValues(
    args.schema,
    variableDefinitions,
    args.variableValues ?? {},
    { maxErrors: 1 },
  );
  if (errors?.[0]) throw new GraphQLError(errors[0].message, { nodes: errors[0].nodes });
  return coerced ?? variableValues?.coerced ?? {};
}
