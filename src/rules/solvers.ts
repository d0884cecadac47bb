import { sum } from "./decimal.ts";
import { type ChargedRun, chargeSoFar } from "./settlement.ts";

type Summary = Record<"accepted" | "rejected" | "errors" | "notAttempted", number>;

export interface SolverRun extends ChargedRun {
  params: { solverSha256: string; solverName: string; solverSizeBytes: number };
  summary: Summary;
}

export interface Solver<Run> {
  sha256: string;
  name: string;
  sizeBytes: number;
  runs: Run[];
  summary: Summary;
  credits: number;
}

/** Groups Runs, given newest first, by the bytes of their solver. The most recently run solver comes first. */
export function groupBySolver<Run extends SolverRun>(newestFirst: readonly Run[]): Solver<Run>[] {
  const groups = new Map<string, [Run, ...Run[]]>();
  for (const run of newestFirst) {
    const group = groups.get(run.params.solverSha256);
    if (group) group.push(run);
    else groups.set(run.params.solverSha256, [run]);
  }
  return [...groups].map(([sha256, runs]) => {
    const total = (outcome: keyof Summary) => runs.reduce((count, run) => count + run.summary[outcome], 0);
    return {
      sha256,
      name: runs[0].params.solverName,
      sizeBytes: runs[0].params.solverSizeBytes,
      runs,
      summary: {
        accepted: total("accepted"),
        rejected: total("rejected"),
        errors: total("errors"),
        notAttempted: total("notAttempted"),
      },
      credits: sum(runs.map(chargeSoFar)).toNumber(),
    };
  });
}
