import type { Run } from "../api/run.ts";
import { badInput } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";
import { groupBySolver, type Solver } from "../rules/solvers.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import { RunType } from "./run.ts";
import { OutcomeSummaryType } from "./run-outcome.ts";

const DEFAULT_RUNS = 50;

type ReportedSolver = Solver<Run> & { hasOlderRuns: boolean };

export const SolverType = builder.objectRef<ReportedSolver>("Solver").implement({
  description: "One solver source, byte for byte, with its Runs in the report.",
  fields: (t) => ({
    sha256: t.exposeString("sha256", { description: "SHA-256 of the source, as `sha256sum` prints it." }),
    name: t.exposeString("name", { description: "Its name in its latest Run." }),
    sizeBytes: t.exposeInt("sizeBytes", { description: "The source's size in UTF-8 bytes." }),
    runs: t.expose("runs", { type: [RunType], description: "Its Runs, newest first." }),
    summary: t.expose("summary", {
      type: OutcomeSummaryType,
      description: "Their outcomes added up, so a problem counts as often as it was run.",
    }),
    credits: t.exposeFloat("credits", {
      description: "Their `chargeSoFar` added up, in decimal arithmetic.",
    }),
  }),
});

const SolverReportType = builder
  .objectRef<{ solvers: ReportedSolver[]; runCount: number; hasOlderRuns: boolean }>("SolverReport")
  .implement({
    description: "Your recent Runs, grouped by solver.",
    fields: (t) => ({
      solvers: t.expose("solvers", {
        type: [SolverType],
        description: "The solvers, the most recently run first.",
        // At worst each Run has a solver of its own.
        extensions: costs({ items: (_, runs) => runs }),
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
      "Which solvers you have run, how each did and what it cost. It takes a call for each page of history and " +
      `each Run that isn't kept. If any can't be read, it is null with an error, never a smaller total. ${UNVERIFIED}`,
    args: {
      runs: t.arg.int({
        defaultValue: DEFAULT_RUNS,
        description: `How many of the newest Runs to cover, from 1 to ${LIMITS.reportRuns}.`,
      }),
      since: t.arg({ type: "DateTime", description: "Leaves out Runs that were created before this." }),
    },
    extensions: costs({
      isScan: true,
      // No call bounds a report of kept Runs, so this bounds how many one operation can ask for.
      bytes: 200_000,
      pageSize: ({ runs }) => Math.max(0, Math.min(Number(runs ?? DEFAULT_RUNS), LIMITS.reportRuns)),
    }),
    async resolve(_, args, { loaders }, info) {
      const count = args.runs ?? DEFAULT_RUNS;
      if (count < 1 || count > LIMITS.reportRuns) {
        throw badInput(`\`runs\` must be from 1 to ${LIMITS.reportRuns}, and is ${count}.`);
      }
      const { runs, hasOlderRuns } = await loaders.newestRuns(count, args.since ?? undefined, info);
      const solvers = groupBySolver(runs).map((solver) => ({ hasOlderRuns, ...solver }));
      return { solvers, runCount: runs.length, hasOlderRuns };
    },
  }),
);
