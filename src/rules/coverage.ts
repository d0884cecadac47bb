import { type Outcome, resultsById } from "./acceptance.ts";

type Standing = "pending" | "accepted" | "failed" | "errored" | "unknown" | "untried";

export type Coverage = Record<Standing, string[]>;

export interface CoveringRun {
  isFinished: boolean;
  completedProblems: number;
  problemIds: readonly string[];
  outcomes: readonly Outcome[];
}

function standingOf({ accepted, hasClaim }: Outcome): Standing {
  if (accepted === null) return "unknown";
  if (accepted) return "accepted";
  return hasClaim ? "failed" : "errored";
}

/** Puts each problem of a set in one list, in the set's order. `runs` come newest first. */
export function coverageOf(setProblemIds: readonly string[], runs: readonly CoveringRun[]): Coverage {
  const standings = new Map<string, Standing>();
  for (const { isFinished, completedProblems, problemIds, outcomes } of runs) {
    const results = resultsById(outcomes);
    // Any problem without a row may then be one that was run and paid for.
    const lacksRows = problemIds.filter((id) => results.has(id)).length < completedProblems;
    for (const id of problemIds) {
      const result = results.get(id);
      if (!result && !isFinished) standings.set(id, "pending");
      else if (!standings.has(id) && (result || lacksRows))
        standings.set(id, result ? standingOf(result) : "unknown");
    }
  }
  const coverage: Coverage = { pending: [], accepted: [], failed: [], errored: [], unknown: [], untried: [] };
  for (const id of new Set(setProblemIds)) coverage[standings.get(id) ?? "untried"].push(id);
  return coverage;
}
