import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLObjectType,
  type GraphQLSchema,
  getArgumentValues,
  getNamedType,
  isAbstractType,
  isLeafType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
} from "graphql";
import { collectFields, collectSubfields } from "graphql/execution/collectFields.js";
import { LIMITS, limitExceeded } from "../base/limits.ts";
import type { Selected } from "../schema/field-cost.ts";

const USUAL_LEAF_BYTES = 10;
const PUNCTUATION_BYTES = 4;
const INTROSPECTION_BYTES = 200_000;
const NOTHING: Selected = new Map();

export interface OperationCost {
  calls: number;
  /** How many of the calls read a Run. */
  runs: number;
  answerBytes: number;
  selectsBulk: boolean;
}

/** Adds up the costs that fields declare, as execution would meet them, and refuses an operation over a limit. */
export function costOf(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
): OperationCost {
  const fragments: Record<string, FragmentDefinitionNode> = Object.create(null);
  for (const node of document.definitions) {
    if (node.kind === Kind.FRAGMENT_DEFINITION) fragments[node.name.value] = node;
  }
  const total = { calls: 0, runs: 0, answerBytes: 0, selectsBulk: false };
  let schemaFields = 0;

  function addFields(parent: GraphQLObjectType, selected: Selected, parents: number, pageSize: number): void {
    for (const [responseKey, nodes] of selected) {
      total.answerBytes += parents * (responseKey.length + PUNCTUATION_BYTES);
      const [node] = nodes as [FieldNode];
      const field = parent.getFields()[node.name.value];
      if (!field) {
        addMetaField(nodes, parents);
        continue;
      }
      const { cost = {} } = field.extensions;
      const args = cost.items || cost.pageSize ? getArgumentValues(field, node, variables) : {};
      const values = parents * (cost.items?.(args, pageSize) ?? 1);
      const type = getNamedType(field.type);
      let subfields = NOTHING;
      if (isLeafType(type)) {
        total.answerBytes += values * (cost.bytes ?? USUAL_LEAF_BYTES);
      } else {
        // Node, the one interface, has one implementation.
        const object = (isAbstractType(type) ? schema.getPossibleTypes(type)[0] : type) as GraphQLObjectType;
        subfields = collectSubfields(schema, fragments, variables, object, nodes);
        addFields(object, subfields, values, cost.pageSize?.(args) ?? 0);
      }
      if (cost.call === true || cost.call?.(subfields)) {
        total.calls += values;
        if (type.name === "Run" || type.name === "Node") total.runs += values;
      }
      if (cost.bulk) total.selectsBulk = true;
    }
  }

  function addMetaField(nodes: readonly FieldNode[], parents: number): void {
    const name = nodes[0]?.name.value;
    total.answerBytes += parents * (name === "__typename" ? USUAL_LEAF_BYTES : INTROSPECTION_BYTES);
    if (name === "__schema" && ++schemaFields > 1)
      throw limitExceeded("An operation may have 1 `__schema` field.");
    for (const { selectionSet } of nodes) refuseAliases(selectionSet);
  }

  function refuseAliases(set: SelectionSetNode | undefined): void {
    for (const node of set?.selections ?? []) {
      if (node.kind === Kind.FIELD && node.alias)
        throw limitExceeded("Fields inside introspection may have no alias.");
      refuseAliases((node.kind === Kind.FRAGMENT_SPREAD ? fragments[node.name.value] : node)?.selectionSet);
    }
  }

  const root = schema.getRootType(operation.operation) as GraphQLObjectType;
  addFields(root, collectFields(schema, fragments, variables, root, operation.selectionSet), 1, 0);
  assertAffordable(total);
  return total;
}

function assertAffordable({ calls, answerBytes }: OperationCost): void {
  if (calls > LIMITS.operationCalls) {
    throw limitExceeded(
      `An operation may make ${LIMITS.operationCalls} API calls, and this one could make ${calls}. Split it up.`,
    );
  }
  if (answerBytes > LIMITS.answerBytes) {
    throw limitExceeded(
      `An answer may be ${LIMITS.answerBytes / 1e6} MB, and this one is estimated at ` +
        `${Math.ceil(answerBytes / 1e6)} MB. Ask for fewer Runs, or leave out \`solverCode\` and \`proofPolicy\`.`,
    );
  }
}
