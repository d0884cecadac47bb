import type { Run } from "../api/run.ts";
import { Fault } from "../base/fault.ts";
import { USUAL_PROBLEMS_PER_RUN } from "../limits/field-cost.ts";
import { type Attempt, countingAttempts } from "../rules/attempts.ts";
import { compare, type ResultChange } from "../rules/comparison.ts";
import type { RunResult } from "../rules/run-result.ts";
import { builder, costs, describedValues } from "./builder.ts";
import { RunResultType } from "./result.ts";
import { RunType } from "./run.ts";
import { assertWholeHistory, cleanSolverId, SolverType, solverIn } from "./solver.ts";

const ChangeType = builder.enumType("Change", {
  description: "How one problem's result differs between two Runs, or two solvers.",
  values: describedValues({
    FIXED: "Accepted now. Before, it was not accepted, and not known to be an `ERROR`.",
    BROKEN: "Accepted before. Now it is not accepted, and not known to be an `ERROR`.",
    ERRORED: "Accepted before, and an `ERROR` now. That may be the solver's crash or the platform's outage.",
    RECOVERED: "An `ERROR` before, and accepted now.",
    UNCHANGED: "Accepted both times, or neither time.",
    UNKNOWN: "One of the two has a null `accepted`.",
  }),
});

const ResultChangeType = builder.objectRef<ResultChange<Attempt>>("ResultChange").implement({
  description: "One problem's results in two Runs, or by two solvers.",
  fields: (t) => {
    // Selecting a side is what makes a comparison read whole results, and not only summaries.
    const side = (name: "before" | "after", description: string) =>
      t.field({
        type: RunResultType,
        description,
        extensions: costs({ needs: ["comparedResults"] }),
        resolve: (change) => change[name] as RunResult,
      });
    return {
      problemId: t.exposeID("problemId", { description: "The problem's id." }),
      change: t.expose("change", { type: ChangeType, description: "What became of it." }),
      before: side("before", "Its result in the other Run, or by the other solver."),
      after: side("after", "Its result in this Run, or by this solver."),
    };
  },
});

builder.objectField(RunType, "comparedWith", (t) =>
  t.field({
    type: [ResultChangeType],
    nullable: true,
    description:
      "The problems that have a result in both Runs, in the order of this one's results. " +
      "Null only with an error, which is NOT_FOUND when the other Run is missing.",
    args: {
      runId: t.arg.id({ required: true, description: "The other Run, which is usually the earlier one." }),
    },
    extensions: costs({
      calls: 2,
      needs: ["results"],
      items: () => USUAL_PROBLEMS_PER_RUN,
      headStart: async ({ runId }, loaders, needs) => loaders.run(String(runId), needs),
    }),
    async resolve(run, { runId }, { loaders }, info) {
      const [before, after] = await Promise.all([
        loaders.run(runId, loaders.needsAt(info)).then((other) => loaders.results(other)),
        loaders.results(run),
      ]);
      return loaders.withinLimit(info, compare(before, after));
    },
  }),
);

builder.objectField(SolverType, "comparedWith", (t) =>
  t.field({
    type: [ResultChangeType],
    nullable: true,
    description:
      "The problems that both solvers have a result for, each by the result that counts, as in `score`. Null only " +
      "with an error, which it is while `hasOlderRuns` is true, and NOT_FOUND when the report lacks the other solver.",
    args: {
      solverId: t.arg.id({ required: true, description: "The other solver, whose results are `before`." }),
    },
    extensions: costs({ needs: ["problemIds", "outcomes"], items: () => 1 }),
    async resolve(solver, { solverId }, { loaders }, info) {
      assertWholeHistory(solver);
      const other = solverIn(solver.report, cleanSolverId(solverId));
      if (!other)
        throw new Fault("NOT_FOUND", "The report has no solver with this `solverId`. Check the id.");
      const read = loaders.needsAt(info).has("comparedResults") ? "results" : "outcomes";
      // Runs that share no problem with the other side are not read.
      async function counting(runs: Run[], otherRuns: Run[]) {
        const theirs = await Promise.all(otherRuns.map((run) => loaders.problemIds(run)));
        return countingAttempts(await loaders.account[read](runs, new Set(theirs.flat()))).values();
      }
      const [before, after] = await Promise.all([
        counting(other.runs, solver.runs),
        counting(solver.runs, other.runs),
      ]);
      return loaders.withinLimit(info, compare(before, after));
    },
  }),
);
