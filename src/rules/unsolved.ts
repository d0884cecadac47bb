import type { RunAttempts } from "./attempts.ts";

/** The problems that the judge did not accept, and those that a finished Run never reached. Null when in doubt. */
export function unsolvedProblemIds({ problemIds, attempts, missing, pending }: RunAttempts): string[] | null {
  if (missing.length > 0 || attempts.some(({ judgement }) => judgement.accepted === null)) return null;
  const accepted = attempts.filter(({ judgement }) => judgement.accepted).map(({ problemId }) => problemId);
  const leftOut = new Set([...accepted, ...pending]);
  return problemIds.filter((id) => !leftOut.has(id));
}

/** True for each problem that any Run solved, and null if none is known to and one may have. Others are absent. */
export function solvedProblems(runs: readonly RunAttempts[]): Map<string, true | null> {
  const solved = new Map<string, true | null>();
  const doubt = (problemId: string) => solved.has(problemId) || solved.set(problemId, null);
  for (const { attempts, missing, pending } of runs) {
    for (const { problemId, judgement } of attempts) {
      if (judgement.accepted) solved.set(problemId, true);
      else if (judgement.accepted === null) doubt(problemId);
    }
    if (pending.length === 0) missing.forEach(doubt);
  }
  return solved;
}
