import { type Outcome, resultsById } from "./acceptance.ts";

/** The problems that the judge did not accept, and those that a finished Run never reached. Null when in doubt. */
export function unsolvedProblemIds(
  problemIds: readonly string[],
  isFinished: boolean,
  outcomes: readonly Outcome[],
  completedProblems: number,
): string[] | null {
  const results = resultsById(outcomes);
  const answers = problemIds.flatMap((id) => results.get(id) ?? []).map(({ accepted }) => accepted);
  if (answers.length < completedProblems || answers.includes(null)) return null;
  return problemIds.filter((id) => (results.has(id) ? !results.get(id)?.accepted : isFinished));
}
