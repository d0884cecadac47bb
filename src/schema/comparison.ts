import type { ResultRow } from "../api/lists.ts";
import { USUAL_PROBLEMS_PER_RUN } from "../limits/field-cost.ts";
import type { Results } from "../loaders/results-loader.ts";
import { compare, type ResultChange } from "../rules/comparison.ts";
import { builder, costs, describedValues } from "./builder.ts";
import { type RunResult, RunResultType } from "./result.ts";
import { RunType } from "./run.ts";

const ChangeType = builder.enumType("Change", {
  description: "How the judge's answer for one problem differs between two Runs.",
  values: describedValues({
    FIXED: "Accepted now, and not before.",
    BROKEN: "Accepted before, and not now.",
    UNCHANGED: "Accepted both times, or neither time.",
    UNKNOWN: "One of the two has a null `accepted`.",
  }),
});

const ResultChangeType = builder.objectRef<ResultChange<RunResult>>("ResultChange").implement({
  description: "One problem's results in two Runs.",
  fields: (t) => ({
    problemId: t.exposeID("problemId", { description: "The problem's id." }),
    change: t.expose("change", { type: ChangeType, description: "What became of it." }),
    before: t.expose("before", { type: RunResultType, description: "Its result in the other Run." }),
    after: t.expose("after", { type: RunResultType, description: "Its result in this Run." }),
  }),
});

function judged(among: Results) {
  return among.outcomes.map((outcome, index) => ({
    row: among.rows[index] as ResultRow,
    index,
    among,
    ...outcome,
  }));
}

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
      return compare(judged(before), judged(after));
    },
  }),
);
