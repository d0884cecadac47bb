import type { Loaders } from "../loaders/loaders.ts";
import { type Coverage, coverageOf, type Score, scoreOf } from "../rules/coverage.ts";
import { builder, costs } from "./builder.ts";
import { problemIdsIn } from "./problem.ts";
import { assertWholeHistory, type Solver, SolverType } from "./solver.ts";

const COUNTS =
  "The result that counts is the newest that the judge accepted or rejected and, with neither, the newest.";
const NEEDS_WHOLE_HISTORY = "Null only with an error, which it is while `hasOlderRuns` is true.";

const STANDINGS = {
  accepted: "The judge accepted it.",
  failed: "It was not accepted, and its outcome is not known to be `ERROR`.",
  errored: "Its outcome is `ERROR`, as in a judge outage: worth another try with the same solver.",
  unknown: "It was run, but whether it was accepted can't be established.",
};

const CoverageType = builder.objectRef<Coverage>("Coverage").implement({
  description: `How far one solver has got. Each problem is in exactly one list, in the set's order. ${COUNTS}`,
  fields: (t) => {
    const list = (name: keyof Coverage, description: string) =>
      t.exposeIDList(name, { description, extensions: costs({ bytes: 1_500 }) });
    return {
      pending: list(
        "pending",
        "In an active Run that has no result for it yet, whatever became of it before.",
      ),
      accepted: list("accepted", STANDINGS.accepted),
      failed: list("failed", STANDINGS.failed),
      errored: list("errored", STANDINGS.errored),
      unknown: list("unknown", STANDINGS.unknown),
      untried: list("untried", "Never run. The next slice is the first `preflight.maxProblems` of these."),
    };
  },
});

const ScoreType = builder.objectRef<Score>("Score").implement({
  description: `A solver's problems, each counted once. ${COUNTS} Rank solvers by \`accepted\`, and then by rate.`,
  fields: (t) => ({
    problems: t.exposeInt("problems", {
      description: "The problems that it has a result for: the next four together.",
    }),
    accepted: t.exposeInt("accepted", { description: STANDINGS.accepted }),
    failed: t.exposeInt("failed", { description: STANDINGS.failed }),
    errored: t.exposeInt("errored", { description: STANDINGS.errored }),
    unknown: t.exposeInt("unknown", { description: STANDINGS.unknown }),
    attempts: t.exposeInt("attempts", {
      description:
        "All its results, reruns included. Running only the failures again raises a score, and this shows it.",
    }),
    acceptanceRate: t.float({
      nullable: true,
      description: "`accepted` over `problems`, from 0 to 1. Null with no problems.",
      resolve: ({ accepted, problems }) => (problems > 0 ? accepted / problems : null),
    }),
  }),
});

const cost = costs({
  needs: ["problemIds", "outcomes"],
  // It is worked out whole, so this also bounds how often one operation can ask for it.
  bytes: 4_000,
  headStart: async ({ setId }, loaders) => setId === undefined || loaders.problemSet(String(setId)),
});

async function attemptsAt(solver: Solver, setId: string | null | undefined, loaders: Loaders) {
  assertWholeHistory(solver);
  const set = await problemIdsIn(loaders, setId);
  return { set, runs: await loaders.account.outcomes(solver.runs, set) };
}

builder.objectFields(SolverType, (t) => {
  const setId = t.arg.id({
    description: "A set, as for `problems`. Without it: the problems of the solver's own Runs.",
  });
  return {
    coverage: t.field({
      type: CoverageType,
      nullable: true,
      description: `What the solver has done of a set, and what is left. ${NEEDS_WHOLE_HISTORY}`,
      args: { setId },
      extensions: cost,
      async resolve(solver, args, { loaders }) {
        const { set, runs } = await attemptsAt(solver, args.setId, loaders);
        return coverageOf(runs, set ?? new Set(runs.flatMap(({ problemIds }) => problemIds)));
      },
    }),
    score: t.field({
      type: ScoreType,
      nullable: true,
      description: `How many problems the solver has had accepted. ${NEEDS_WHOLE_HISTORY}`,
      args: { setId },
      extensions: cost,
      async resolve(solver, args, { loaders }) {
        const { set, runs } = await attemptsAt(solver, args.setId, loaders);
        return scoreOf(runs, set);
      },
    }),
  };
});
