import type { ResultRow } from "../api/lists.ts";
import { isFinished } from "../api/run.ts";
import type { ProblemSnapshot } from "../api/run-shape.ts";
import { whenReady } from "../base/maybe-promise.ts";
import { USUAL_ID_BYTES, USUAL_PROBLEMS_PER_RUN } from "../limits/field-cost.ts";
import type { Results } from "../loaders/results-loader.ts";
import { unsolvedProblemIds } from "../rules/unsolved.ts";
import { builder, costs, describedValues, UNVERIFIED } from "./builder.ts";
import { connectionTypes, paging } from "./connection.ts";
import { RunType } from "./run.ts";
import { ProblemSnapshotType } from "./run-params.ts";

/** One row, with all of its Run's, since whether it was accepted takes them all. */
export interface RunResult {
  row: ResultRow;
  index: number;
  among: Results;
}

const snapshotsById = new WeakMap<ProblemSnapshot[], Map<string, ProblemSnapshot>>();

function snapshotOf(problemId: string, problems: ProblemSnapshot[]): ProblemSnapshot | undefined {
  const byId =
    snapshotsById.get(problems) ?? new Map(problems.map((problem) => [problem.problemId, problem]));
  snapshotsById.set(problems, byId);
  return byId.get(problemId);
}

const VerdictType = builder.enumType("Verdict", {
  description: "What a solver claimed about a problem. The judge may have rejected the claim.",
  values: describedValues({
    TRUE: "The solver claimed that the implication holds.",
    FALSE: "The solver claimed that it doesn't.",
    ERROR: "The attempt broke down before any claim.",
    UNKNOWN: "A verdict newer than this gateway: see `record`.",
  }),
});

export const RunResultType = builder.objectRef<RunResult>("RunResult").implement({
  description: `What happened to one problem in one Run. ${UNVERIFIED}`,
  fields: (t) => ({
    problemId: t.id({ description: "The problem's id.", resolve: ({ row }) => row.problemId }),
    problem: t.field({
      type: ProblemSnapshotType,
      nullable: true,
      description: "The Run's own snapshot of the problem. Null if it has none with this id.",
      extensions: costs({ needs: ["problems"] }),
      resolve: ({ row, among }, _, { loaders }) =>
        whenReady(loaders.problems(among.run), (problems) => snapshotOf(row.problemId, problems)),
    }),
    accepted: t.boolean({
      nullable: true,
      description:
        "Whether the judge accepted the answer and its proof, checked against the Run's `summary`. " +
        "Null when that can't be established.",
      resolve: ({ among, index }) => among.outcomes[index]?.accepted,
    }),
    verdict: t.field({
      type: VerdictType,
      nullable: true,
      description: "The solver's claim, or null without one. To know whether it was right, see `accepted`.",
      resolve: ({ row }) => row.verdict,
    }),
    elapsedMs: t.float({
      nullable: true,
      description: "Milliseconds taken. Null if not recorded.",
      resolve: ({ row }) => row.elapsedMs,
    }),
    errorSnippet: t.string({
      nullable: true,
      description: "An excerpt of what went wrong. Null without one.",
      resolve: ({ row }) => row.errorSnippet,
    }),
    record: t.field({
      type: "JSON",
      description: "The API's whole record, with the judge's fields, whose names we don't know.",
      extensions: costs({ bytes: 200 }),
      resolve: ({ row }) => row.record,
    }),
  }),
});

const { edge, connection } = connectionTypes<RunResult, { totalCount: number }>(
  "RunResult",
  "a Run's results",
);
const pages = paging(200, 200, USUAL_PROBLEMS_PER_RUN);

builder.objectField(edge, "node", (t) =>
  t.expose("node", { type: RunResultType, description: "The result." }),
);

builder.objectField(connection, "totalCount", (t) =>
  t.exposeInt("totalCount", {
    description: "The Run's `progress.completedProblems`, as of the Run's own read.",
  }),
);

builder.objectFields(RunType, (t) => ({
  results: t.field({
    type: connection,
    nullable: true,
    description: `The results so far. A finished Run's are never from before it finished. Null only with an error. ${UNVERIFIED}`,
    args: pages.args(t.arg),
    extensions: costs({ needs: ["results"], pageSize: pages.size }),
    async resolve(run, args, { loaders }) {
      const cut = pages.cutter(args);
      const among = await loaders.results(run);
      const page = cut(among.rows, (row, index) => ({ row, index, among }));
      return { totalCount: run.progress.completedProblems, ...page };
    },
  }),
  unsolvedProblemIds: t.idList({
    nullable: true,
    description:
      "The problems that the judge did not accept and, once the Run has finished, those that it never reached. " +
      "In the Run's order, ready for `problemIds`. Null when a result is missing or its `accepted` is null.",
    extensions: costs({ needs: ["results", "problemIds"], bytes: USUAL_PROBLEMS_PER_RUN * USUAL_ID_BYTES }),
    async resolve(run, _, { loaders }) {
      const problemIds = await loaders.problemIds(run);
      const { outcomes } = await loaders.results(run);
      return unsolvedProblemIds(problemIds, isFinished(run), outcomes, run.progress.completedProblems);
    },
  }),
}));
