import { whenReady } from "../base/maybe-promise.ts";
import { USUAL_ID_BYTES, USUAL_PROBLEMS_PER_RUN } from "../limits/field-cost.ts";
import { attemptsOf } from "../rules/attempts.ts";
import type { RunResult } from "../rules/run-result.ts";
import { solverIdOf } from "../rules/solvers.ts";
import { unsolvedProblemIds } from "../rules/unsolved.ts";
import { builder, costs, describedValues, UNVERIFIED } from "./builder.ts";
import { listConnectionType, paging } from "./connection.ts";
import { RunType } from "./run.ts";
import { ProblemSnapshotType } from "./run-params.ts";

export const VerdictType = builder.enumType("Verdict", {
  description: "What a solver claimed about a problem. The judge may have rejected the claim.",
  values: describedValues({
    TRUE: "The solver claimed that the implication holds.",
    FALSE: "The solver claimed that it doesn't.",
    ERROR: "The attempt ended with no claim.",
    UNKNOWN: "A verdict newer than this gateway: see `record`.",
  }),
});

export const OutcomeType = builder.enumType("Outcome", {
  description: "Which count of its Run's `summary` a result adds to.",
  values: describedValues({
    ACCEPTED: "The judge accepted both the answer and its proof.",
    REJECTED: "The judge turned the answer down: it was wrong, unreadable, incomplete or against the policy.",
    ERROR: "The solver, a model, the sandbox or the judge broke down.",
    NOT_ATTEMPTED: "A Marathon ended with no answer for it.",
  }),
});

export const RunResultType = builder.objectRef<RunResult>("RunResult").implement({
  description: `What happened to one problem in one Run. ${UNVERIFIED}`,
  fields: (t) => ({
    problemId: t.exposeID("problemId", { description: "The problem's id." }),
    problem: t.field({
      type: ProblemSnapshotType,
      nullable: true,
      description: "The Run's own snapshot of the problem. Null if it has none with this id.",
      extensions: costs({ needs: ["problems"] }),
      resolve: ({ run, index, problemId }, _, { loaders }) =>
        whenReady(loaders.problems(run), (problems) =>
          problems[index]?.problemId === problemId
            ? problems[index]
            : problems.find((problem) => problem.problemId === problemId),
        ),
    }),
    run: t.expose("run", {
      type: RunType,
      description: "The Run that it is from.",
      extensions: costs({ isLoaded: true }),
    }),
    solverId: t.id({ description: "Its Run's `solverId`.", resolve: ({ run }) => solverIdOf(run) }),
    accepted: t.boolean({
      nullable: true,
      description:
        "Whether the judge accepted the answer and its proof, checked against the Run's `summary`. " +
        "Null when that can't be established.",
      resolve: ({ judgement }) => judgement.accepted,
    }),
    outcome: t.field({
      type: OutcomeType,
      nullable: true,
      description:
        "What became of it, from the judge's word and the counts in the Run's `summary`. " +
        "Null when that can't be established, which can happen even though `accepted` is false.",
      resolve: ({ judgement }) => judgement.outcome,
    }),
    judgeStatus: t.string({
      nullable: true,
      description:
        "The judge's own word, such as `incomplete_proof`. Null if it gave none, or if its field in `record` " +
        "can't be established.",
      resolve: ({ judgement }) => judgement.judgeStatus,
    }),
    verdict: t.expose("verdict", {
      type: VerdictType,
      nullable: true,
      description: "The solver's claim, or null without one. To know whether it was right, see `accepted`.",
    }),
    elapsedMs: t.exposeFloat("elapsedMs", {
      nullable: true,
      description: "Milliseconds taken. Null if not recorded.",
    }),
    errorSnippet: t.string({
      nullable: true,
      description: "An excerpt of what went wrong. Null without one.",
      resolve: (result, _, { loaders }) => whenReady(loaders.row(result), (row) => row.errorSnippet),
    }),
    record: t.field({
      type: "JSON",
      description: "The API's whole record, with the judge's fields, whose names we don't know.",
      extensions: costs({ bytes: 200 }),
      resolve: (result, _, { loaders }) => whenReady(loaders.row(result), (row) => row.record),
    }),
  }),
});

export const RunResultConnectionType = listConnectionType("RunResult", RunResultType, {
  item: "result",
  totalCount: "Of one Run: its `progress.completedProblems`. Of `Query.results`: how many results match.",
});

const pages = paging(200, 200, USUAL_PROBLEMS_PER_RUN);

builder.objectFields(RunType, (t) => ({
  results: t.field({
    type: RunResultConnectionType,
    nullable: true,
    description: `The results so far. A finished Run's are never from before it finished. Null only with an error. ${UNVERIFIED}`,
    args: pages.args(t.arg),
    extensions: costs({ needs: ["results"], pageSize: pages.size }),
    async resolve(run, args, { loaders }) {
      const cut = pages.cutter(args);
      return { totalCount: run.progress.completedProblems, ...cut(await loaders.results(run)) };
    },
  }),
  unsolvedProblemIds: t.idList({
    nullable: true,
    description:
      "The problems that the judge did not accept and, once the Run has finished, those that it never reached. " +
      "In the Run's order. Null when a result is missing or its `accepted` is null. Another Run may have solved " +
      "some of them: `Solver.coverage` knows.",
    extensions: costs({ needs: ["results", "problemIds"], bytes: USUAL_PROBLEMS_PER_RUN * USUAL_ID_BYTES }),
    async resolve(run, _, { loaders }) {
      const problemIds = await loaders.problemIds(run);
      return unsolvedProblemIds(attemptsOf(run, problemIds, await loaders.results(run)));
    },
  }),
}));
