import type { GraphQLObjectType } from "graphql";
import { collectSubfields } from "graphql/execution/collectFields.js";
import { HISTORY_PAGE_SIZE, type HistoryItem, historyResource, MAX_PAGE_SIZE } from "../api/pages.ts";
import type { Run } from "../api/run.ts";
import { builder, UNVERIFIED } from "./builder.ts";
import { connectionTypes, paging } from "./connection.ts";
import { costs, type Selected } from "./field-cost.ts";
import { RunType } from "./run.ts";

const KNOWN_FROM_THE_LIST = new Set(["id", "runId", "__typename"]);

function needsTheRun(selected: Selected): boolean {
  return [...selected.values()].some(([field]) => !KNOWN_FROM_THE_LIST.has(field?.name.value ?? ""));
}

const { edge, connection } = connectionTypes<HistoryItem>("Run", "Runs");
const pages = paging(20, MAX_PAGE_SIZE.history, HISTORY_PAGE_SIZE);

builder.objectField(edge, "node", (t) =>
  t.field({
    type: RunType,
    nullable: true,
    description:
      "The Run, read as `run` reads it: null if it is gone or can't be read. Its id alone costs no call.",
    extensions: costs({ call: needsTheRun }),
    resolve({ node }, _, context, { schema, fragments, variableValues, fieldNodes }) {
      const runType = schema.getType(RunType.name) as GraphQLObjectType;
      const selected = collectSubfields(schema, fragments, variableValues, runType, fieldNodes);
      return needsTheRun(selected) ? context.runOrNull(node.runId) : (node as Run);
    },
  }),
);

builder.queryField("runs", (t) =>
  t.field({
    type: connection,
    nullable: true,
    description: `Your Runs, newest first, at most ${HISTORY_PAGE_SIZE} to a page. Null only with an error. ${UNVERIFIED}`,
    args: pages.args(t.arg),
    extensions: pages.extensions,
    resolve: (_, args, context) => pages.connection(args, (page) => context.load(historyResource(page))),
  }),
);
