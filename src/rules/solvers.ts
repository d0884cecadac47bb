import { hash } from "node:crypto";
import type { Run } from "../api/run.ts";
import { sum } from "./decimal.ts";
import { chargeSoFar } from "./settlement.ts";

/** A solver's Runs, newest first. */
export type SolverRuns = [Run, ...Run[]];

const solverIds = new WeakMap<Run, string>();

/** The models as a set: each once, in alphabetical order. */
export const modelsOf = ({ params }: Run) => [...new Set(params.allowedModels)].sort();

/** The leaderboards are separate for each track and model, so the same bytes can be several solvers. */
export function solverIdOf(run: Run): string {
  const id =
    solverIds.get(run) ??
    hash("sha256", JSON.stringify([run.params.solverSha256, run.track, modelsOf(run)])).slice(0, 24);
  solverIds.set(run, id);
  return id;
}

/** Runs, given newest first, by the id of their solver. The most recently run solver comes first. */
export function groupBySolver(newestFirst: readonly Run[]): Map<string, SolverRuns> {
  const groups = new Map<string, SolverRuns>();
  for (const run of newestFirst) {
    const id = solverIdOf(run);
    if (!groups.get(id)?.push(run)) groups.set(id, [run]);
  }
  return groups;
}

export function totalSummary(runs: readonly Run[]): Run["summary"] {
  const total = (name: keyof Run["summary"]) => runs.reduce((count, run) => count + run.summary[name], 0);
  return {
    accepted: total("accepted"),
    rejected: total("rejected"),
    errors: total("errors"),
    notAttempted: total("notAttempted"),
  };
}

export function totalCredits(runs: readonly Run[]): number {
  return sum(runs.map(chargeSoFar)).toNumber();
}
