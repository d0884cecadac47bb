import { type Attempt, countingAttempts, type RunAttempts } from "./attempts.ts";

type Standing = "accepted" | "failed" | "errored" | "unknown";

export type Coverage = Record<Standing | "pending" | "untried", string[]>;

export interface Score extends Record<Standing, number> {
  problems: number;
  attempts: number;
}

function standingOf({ judgement: { accepted, outcome } }: Attempt): Standing {
  if (accepted === null) return "unknown";
  if (accepted) return "accepted";
  return outcome === "ERROR" ? "errored" : "failed";
}

/** Puts each problem of a set in one list, in the set's order. `runs` come newest first. */
export function coverageOf(runs: readonly RunAttempts[], set: ReadonlySet<string>): Coverage {
  const counting = countingAttempts(runs);
  const pending = new Set(runs.flatMap((run) => run.pending));
  const coverage: Coverage = { pending: [], accepted: [], failed: [], errored: [], unknown: [], untried: [] };
  for (const id of set) {
    const attempt = counting.get(id);
    coverage[pending.has(id) ? "pending" : attempt ? standingOf(attempt) : "untried"].push(id);
  }
  return coverage;
}

/** Each problem once, by the result that counts. Without a set, every problem that was run. */
export function scoreOf(runs: readonly RunAttempts[], set?: ReadonlySet<string>): Score {
  const isCounted = (problemId: string) => !set || set.has(problemId);
  const score = { problems: 0, accepted: 0, failed: 0, errored: 0, unknown: 0, attempts: 0 };
  for (const attempt of countingAttempts(runs).values()) {
    if (!isCounted(attempt.problemId)) continue;
    score.problems++;
    score[standingOf(attempt)]++;
  }
  for (const { run, attempts, missing, pending } of runs) {
    let made = pending.length > 0 ? 0 : missing.filter(isCounted).length;
    for (const { problemId } of attempts) if (isCounted(problemId)) made++;
    score.attempts += Math.min(made, Math.max(run.progress.completedProblems, attempts.length));
  }
  return score;
}
