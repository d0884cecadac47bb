import {
  type DocumentNode,
  type FieldNode,
  type GraphQLField,
  type GraphQLNamedType,
  type GraphQLObjectType,
  type GraphQLSchema,
  getNamedType,
  isAbstractType,
  isLeafType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
} from "graphql";
import { badInput, type Fault } from "../base/fault.ts";
import { type Need, type Plan, USUAL_PROBLEMS_PER_RUN } from "./field-cost.ts";
import { KIB, LIMITS, limitExceeded } from "./limits.ts";
import { type Selected, Selections } from "./selections.ts";

const USUAL_LEAF_BYTES = 10;
const PUNCTUATION_BYTES = 4;
const INTROSPECTION_BYTES = 200_000;
/** A read in the queue, and the error that it may end in. */
const CALL_BYTES = 8 * KIB;
/** What loaders hold of one Run. For the solver, that is the rest of the API's answer, of which it is a view. */
const HELD_BYTES: Record<Need, number> = {
  summary: 4 * KIB,
  problemIds: 64 * USUAL_PROBLEMS_PER_RUN,
  problems: 600 * USUAL_PROBLEMS_PER_RUN,
  outcomes: 0,
  comparedResults: 0,
  results: 600 * USUAL_PROBLEMS_PER_RUN,
  solver: 1_300 * USUAL_PROBLEMS_PER_RUN,
};
/** What a scan reads goes into the archive and counts there, so the scan itself holds little. */
const SCAN_BYTES = 64 * KIB;
const KNOWN_FROM_A_LIST = new Set(["id", "runId", "__typename"]);

/** Where in the answer a set of selections stands. */
interface Place {
  plan: Plan;
  /** How many objects they are selected on. */
  objects: number;
  pageSize: number;
  isInScan: boolean;
}

export interface OperationCost {
  calls: number;
  answerBytes: number;
  /** What it holds of the API's answers while it works. */
  inputBytes: number;
  plan: Plan;
  hasScan: boolean;
  /** The name of each root field, once for each alias. */
  rootFields: string[];
  headStarts: ((loaders: unknown) => Promise<unknown>)[];
}

const emptyPlan = (): Plan => ({ needs: new Set(), fields: new Map() });
const heldBytesOf = (needs: Iterable<Need>) => [...needs].reduce((sum, need) => sum + HELD_BYTES[need], 0);

/** Adds up the costs that fields declare, as execution would meet them, and refuses an operation over a limit. */
export function costOf(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
): OperationCost {
  const selections = new Selections(schema, document, variables);
  const root = schema.getRootType(operation.operation) as GraphQLObjectType;
  const selected = selections.fieldsOf(root, [operation]);
  const rootFields = [...selected.values()].map(([{ name }]) => name.value);
  const total: OperationCost = {
    calls: 0,
    answerBytes: 0,
    inputBytes: 0,
    plan: emptyPlan(),
    hasScan: false,
    rootFields,
    headStarts: [],
  };
  let schemaFields = 0;
  let work = 0;

  function addFields(parent: GraphQLObjectType, selected: Selected, place: Place): void {
    for (const [responseKey, nodes] of selected) {
      total.answerBytes += place.objects * (responseKey.length + PUNCTUATION_BYTES);
      const field = parent.getFields()[nodes[0]?.name.value ?? ""];
      if (field) addField(field, responseKey, nodes, place);
      else addMetaField(nodes, place.objects);
    }
  }

  function addField(
    field: GraphQLField<unknown, unknown>,
    responseKey: string,
    nodes: readonly FieldNode[],
    place: Place,
  ) {
    const { cost = {} } = field.extensions;
    const args =
      cost.items || cost.pageSize || cost.headStart ? selections.argsOf(nodes[0] as FieldNode) : {};
    const isInScan = place.isInScan || cost.isScan === true;
    const isCountedLater = isInScan && cost.items !== undefined;
    const values = isCountedLater ? 1 : place.objects * (cost.items?.(args, place.pageSize) ?? 1);
    const type = getNamedType(field.type);
    const plan = place.plan.fields.get(responseKey) ?? emptyPlan();
    const bytesBefore = total.answerBytes;
    work += values * (cost.work ?? 0);
    let calls = place.objects * (cost.calls ?? 0);
    for (const need of cost.needs ?? []) plan.needs.add(need);
    total.answerBytes += values * (cost.bytes ?? (isLeafType(type) ? USUAL_LEAF_BYTES : 0));

    const inner = { plan, objects: values, pageSize: cost.pageSize?.(args) ?? 0, isInScan };
    for (const object of objectTypesOf(schema, type)) {
      const selected = selections.fieldsOf(object, nodes);
      addFields(object, selected, inner);
      if (object.name !== "Run" || cost.isLoaded || (cost.isListed && isKnownFromAList(selected))) continue;
      plan.needs.add("summary");
      calls += values * (plan.needs.has("results") ? 2 : 1);
      total.inputBytes += values * heldBytesOf(plan.needs);
    }
    if (isCountedLater) {
      plan.itemBytes = total.answerBytes - bytesBefore;
      total.answerBytes = bytesBefore;
    }
    if (cost.isScan && !total.hasScan) total.inputBytes += SCAN_BYTES;
    total.hasScan ||= isInScan;
    if (!place.isInScan) total.calls += calls;

    const { headStart } = cost;
    if (headStart && place.objects > 0 && !Object.values(args).includes(null))
      total.headStarts.push((loaders) => headStart(args, loaders, plan.needs));
    for (const need of plan.needs) place.plan.needs.add(need);
    // A plan is cached with its document, so it holds only what a resolver may ask about.
    const isAskedAbout =
      plan.needs.size > 0 || plan.fields.size > 0 || cost.isListed || cost.pageSize || isCountedLater;
    if (isAskedAbout && !isLeafType(type)) place.plan.fields.set(responseKey, plan);
  }

  function addMetaField(nodes: readonly FieldNode[], parents: number): void {
    const name = nodes[0]?.name.value;
    total.answerBytes += parents * (name === "__typename" ? USUAL_LEAF_BYTES : INTROSPECTION_BYTES);
    if (name === "__schema" && ++schemaFields > 1)
      throw limitExceeded("An operation may have 1 `__schema` field.");
    for (const { selectionSet } of nodes) refuseAliases(selectionSet);
  }

  /** Aliases would multiply an answer that is large already. Caching plugins add one of `__typename` everywhere. */
  function refuseAliases(set: SelectionSetNode | undefined): void {
    let aliases = 0;
    for (const node of set?.selections ?? []) {
      if (node.kind === Kind.FIELD && node.alias && (node.name.value !== "__typename" || ++aliases > 1))
        throw limitExceeded("Fields inside introspection may have no alias.");
      const inner = node.kind === Kind.FRAGMENT_SPREAD ? selections.fragments.get(node.name.value) : node;
      refuseAliases(inner?.selectionSet);
    }
  }

  if (operation.operation === "subscription" && selected.size !== 1) {
    throw badInput(
      "A subscription must select exactly one field, once `@skip` and `@include` have been applied.",
    );
  }
  addFields(root, selected, { plan: total.plan, objects: 1, pageSize: 0, isInScan: false });
  assertAffordable(total.calls, total.answerBytes + work);
  total.inputBytes += total.calls * CALL_BYTES;
  return total;
}

function objectTypesOf(schema: GraphQLSchema, type: GraphQLNamedType): readonly GraphQLObjectType[] {
  if (isAbstractType(type)) return schema.getPossibleTypes(type);
  return isLeafType(type) ? [] : [type as GraphQLObjectType];
}

function isKnownFromAList(selected: Selected): boolean {
  return [...selected.values()].every(([field]) => KNOWN_FROM_A_LIST.has(field?.name.value ?? ""));
}

function assertAffordable(calls: number, answerBytes: number): void {
  if (calls > LIMITS.operationCalls) {
    throw limitExceeded(
      `An operation may make ${LIMITS.operationCalls} API calls, and this one could make ${calls}. Split it up.`,
    );
  }
  if (answerBytes > LIMITS.answerBytes) throw answerTooLarge(answerBytes);
}

export function answerTooLarge(estimatedBytes: number): Fault {
  return limitExceeded(
    `An answer may be ${LIMITS.answerBytes / 1e6} MB, and this one is estimated at ` +
      `${Math.ceil(estimatedBytes / 1e6)} MB. Ask for fewer Runs, or leave out \`solverCode\` and \`proofPolicy\`.`,
  );
}
