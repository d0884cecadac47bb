import { cleanId } from "../api/resource.ts";
import { badInput } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";
import { groupBySolver, modelsOf, type SolverRuns, totalCredits, totalSummary } from "../rules/solvers.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import { RunType, TrackType } from "./run.ts";
import { OutcomeSummaryType } from "./run-outcome.ts";

const DEFAULT_RUNS = 50;
export const SCAN_COST = { isScan: true, work: 200_000 } as const;

interface Report {
  solvers: Map<string, SolverRuns>;
  runCount: number;
  hasOlderRuns: boolean;
}

export interface Solver {
  solverId: string;
  runs: SolverRuns;
  report: Report;
}

export const cleanSolverId = (typed: string) => cleanId(typed, "A solver id").toLowerCase();

export function solverIn(report: Report, solverId: string): Solver | undefined {
  const runs = report.solvers.get(solverId);
  return runs && { solverId, runs, report };
}

/** For fields that go by the result that counts, which may be in any Run. */
export function assertWholeHistory({ report }: Solver): void {
  if (!report.hasOlderRuns) return;
  throw badInput(
    "There are older Runs than this report covers, so results that you have paid for could be missed. " +
      "Pass `runs: null` to cover them all.",
  );
}

export const SolverType = builder.objectRef<Solver>("Solver").implement({
  description:
    "One solver's source, byte for byte, on one track and with one set of models, as on the leaderboards. " +
    "Its figures are of its Runs in the report.",
  fields: (t) => ({
    solverId: t.exposeID("solverId", {
      description:
        "The same in every report. It is not named `id`, or client caches would mix up reports of different spans.",
    }),
    sha256: t.string({
      description:
        "SHA-256 of the source, as `sha256sum` prints it. Solvers on other tracks or models may share it.",
      resolve: ({ runs }) => runs[0].params.solverSha256,
    }),
    track: t.field({
      type: TrackType,
      description: "The track of its Runs.",
      resolve: ({ runs }) => runs[0].track,
    }),
    allowedModels: t.stringList({
      description: "The models that it may call, in alphabetical order.",
      resolve: ({ runs }) => modelsOf(runs[0]),
    }),
    name: t.string({
      description: "Its name in its latest Run.",
      resolve: ({ runs }) => runs[0].params.solverName,
    }),
    sizeBytes: t.int({
      description: "The source's size in UTF-8 bytes.",
      resolve: ({ runs }) => runs[0].params.solverSizeBytes,
    }),
    runs: t.field({
      type: [RunType],
      description: "Its Runs, newest first.",
      extensions: costs({ items: () => 1 }),
      resolve: ({ runs }, _, { loaders }, info) => loaders.withinLimit(info, runs),
    }),
    summary: t.field({
      type: OutcomeSummaryType,
      description: "Their outcomes added up, reruns and outages included. To rank solvers, use `score`.",
      resolve: ({ runs }) => totalSummary(runs),
    }),
    credits: t.float({
      description: "Their `chargeSoFar` added up, in decimal arithmetic.",
      resolve: ({ runs }) => totalCredits(runs),
    }),
  }),
});

const SolverReportType = builder.objectRef<Report>("SolverReport").implement({
  description: "Your Runs, grouped by solver.",
  fields: (t) => ({
    solvers: t.field({
      type: [SolverType],
      description: "The solvers, the most recently run first.",
      extensions: costs({ items: () => 1 }),
      resolve: (report, _, { loaders }, info) =>
        loaders.withinLimit(
          info,
          [...report.solvers].map(([solverId, runs]) => ({ solverId, runs, report })),
        ),
    }),
    solver: t.field({
      type: SolverType,
      nullable: true,
      description: "One of them. Null if the report has no Run of it.",
      args: { solverId: t.arg.id({ required: true, description: "Its `solverId`." }) },
      resolve: (report, { solverId }) => solverIn(report, cleanSolverId(solverId)),
    }),
    runCount: t.exposeInt("runCount", { description: "How many Runs the report covers." }),
    hasOlderRuns: t.exposeBoolean("hasOlderRuns", { description: "Whether `runs` cut the report short." }),
  }),
});

builder.queryField("solvers", (t) =>
  t.field({
    type: SolverReportType,
    nullable: true,
    description:
      "Which solvers you have run, how each did and what it cost. It takes one call, and more for Runs that the " +
      `archive lacks. If any can't be read, it is null with an error, never a smaller total. ${UNVERIFIED}`,
    args: {
      runs: t.arg.int({
        defaultValue: DEFAULT_RUNS,
        description: `How many of the newest Runs to cover, from 1 to ${LIMITS.reportRuns}. Null covers them all.`,
      }),
      since: t.arg({
        type: "DateTime",
        description: "Ignores Runs that were created before this, so their problems count as untried.",
      }),
    },
    extensions: costs(SCAN_COST),
    async resolve(_, args, { loaders }, info) {
      const count = args.runs ?? LIMITS.reportRuns;
      if (count < 1 || count > LIMITS.reportRuns)
        throw badInput(`\`runs\` must be from 1 to ${LIMITS.reportRuns}, or null for all, and is ${count}.`);
      const span = { count, since: args.since ?? undefined };
      const { runs, hasOlderRuns } = await loaders.account.newestRuns(span, loaders.needsAt(info));
      return { solvers: groupBySolver(runs), runCount: runs.length, hasOlderRuns };
    },
  }),
);
