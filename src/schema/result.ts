import { MAX_PAGE_SIZE, type Result, resultsResource } from "../api/pages.ts";
import type { Run } from "../api/run.ts";
import { builder, describedValues, UNVERIFIED } from "./builder.ts";
import { connectionTypes, paging } from "./connection.ts";
import { costs, USUAL_PROBLEMS_PER_RUN } from "./field-cost.ts";
import { RunType } from "./run.ts";
import { bulkOf, ProblemSnapshotType } from "./run-params.ts";

type RunResult = Result & { run: Run };

const VerdictType = builder.enumType("Verdict", {
  description: "What a solver claimed about a problem. The judge may have rejected the claim.",
  values: describedValues({
    TRUE: "The solver claimed that the implication holds.",
    FALSE: "The solver claimed that it doesn't.",
    ERROR: "The attempt broke down before any claim.",
    UNKNOWN: "A verdict newer than this gateway: see `record`.",
  }),
});

const RunResultType = builder.objectRef<RunResult>("RunResult").implement({
  description: `What happened to one problem in one Run. ${UNVERIFIED}`,
  fields: (t) => ({
    problemId: t.exposeID("problemId", { description: "The problem's id." }),
    problem: t.field({
      type: ProblemSnapshotType,
      nullable: true,
      description: "The Run's own snapshot of the problem. Null if it has none with this id.",
      extensions: costs({ bulk: true }),
      resolve: ({ run, problemId }) => bulkOf(run.params).problem(problemId),
    }),
    verdict: t.expose("verdict", {
      type: VerdictType,
      nullable: true,
      description:
        "The solver's claim, or null without one. Whether the judge accepted it shows only in `record`.",
    }),
    elapsedMs: t.exposeFloat("elapsedMs", {
      nullable: true,
      description: "Milliseconds taken. Null if not recorded.",
    }),
    errorSnippet: t.exposeString("errorSnippet", {
      nullable: true,
      description: "An excerpt of what went wrong. Null without one.",
    }),
    record: t.expose("record", {
      type: "JSON",
      description: "The API's whole record, with the judge's fields, whose names we don't know.",
      extensions: costs({ bytes: 200 }),
    }),
  }),
});

const { edge, connection } = connectionTypes<RunResult, { totalCount: number }>(
  "RunResult",
  "a Run's results",
);
const pages = paging(200, MAX_PAGE_SIZE.results, USUAL_PROBLEMS_PER_RUN);

builder.objectField(edge, "node", (t) =>
  t.expose("node", { type: RunResultType, description: "The result." }),
);

builder.objectField(connection, "totalCount", (t) =>
  t.exposeInt("totalCount", {
    description: "The Run's `progress.completedProblems`, as of the Run's own read.",
  }),
);

builder.objectField(RunType, "results", (t) =>
  t.field({
    type: connection,
    nullable: true,
    description: `The results so far, at one more API call. Null only with an error. ${UNVERIFIED}`,
    args: pages.args(t.arg),
    extensions: pages.extensions,
    async resolve(run, args, context) {
      const results = await pages.connection(args, async (page) => {
        const { items, nextCursor } = await context.load(resultsResource(run.runId, page));
        return { items: items.map((result) => ({ ...result, run })), nextCursor };
      });
      return { ...results, totalCount: run.progress.completedProblems };
    },
  }),
);
