import { isFinished, type Run } from "../api/run.ts";
import { badInput } from "../base/fault.ts";
import type { Loaders } from "../loaders/loaders.ts";
import { allOrFirstFailure } from "../loaders/newest-runs.ts";
import { type Coverage, type CoveringRun, coverageOf } from "../rules/coverage.ts";
import { builder, costs } from "./builder.ts";
import { SolverType } from "./solver.ts";

const CoverageType = builder.objectRef<Coverage>("Coverage").implement({
  description:
    "How far one solver has got with one set. Each problem is in exactly one list, in the set's order. " +
    "Unless it is pending, its newest result counts.",
  fields: (t) => {
    const list = (name: keyof Coverage, description: string) =>
      t.exposeIDList(name, { description, extensions: costs({ bytes: 1_500 }) });
    return {
      pending: list("pending", "In an active Run that has no result for it yet."),
      accepted: list("accepted", "The judge accepted it."),
      failed: list("failed", "The solver made a claim, and the judge did not accept it."),
      errored: list("errored", "No claim, as in a judge outage: worth another try with the same solver."),
      unknown: list("unknown", "It was run, but whether it was accepted can't be established."),
      untried: list("untried", "Never run. The next slice is the first `preflight.maxProblems` of these."),
    };
  },
});

/** Results cost a call, so those that can say nothing about the set are not read. */
async function covering(run: Run, set: ReadonlySet<string>, loaders: Loaders): Promise<CoveringRun> {
  const { completedProblems } = run.progress;
  const problemIds = await loaders.problemIds(run);
  const matters = completedProblems > 0 && problemIds.some((id) => set.has(id));
  const outcomes = matters ? (await loaders.results(run)).outcomes : [];
  return { isFinished: isFinished(run), completedProblems, problemIds, outcomes };
}

builder.objectField(SolverType, "coverage", (t) =>
  t.field({
    type: CoverageType,
    nullable: true,
    description:
      "What the solver has done of a set, and what is left. Null only with an error. It is one when " +
      "`hasOlderRuns` is true, because problems that you have paid for could come back as untried.",
    args: { setId: t.arg.id({ required: true, description: "The set, as for `problems`." }) },
    extensions: costs({
      needs: ["problemIds"],
      // It is worked out whole, so this also bounds how often one operation can ask for it.
      bytes: 4_000,
      headStart: async ({ setId }, loaders) => loaders.problemSet(String(setId)),
    }),
    async resolve({ runs, hasOlderRuns }, { setId }, { loaders }) {
      if (hasOlderRuns) {
        throw badInput(
          "There are older Runs than this report covers, so problems that you have paid for could show as " +
            "untried. Raise `runs`, or give `since`.",
        );
      }
      const problemIds = (await loaders.problemSet(setId)).map(({ problemId }) => problemId);
      const set = new Set(problemIds);
      return coverageOf(problemIds, await allOrFirstFailure(runs.map((run) => covering(run, set, loaders))));
    },
  }),
);
