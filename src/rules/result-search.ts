/** Filtering, ordering and paging the results of a whole account. */
import { isFinished, type Run } from "../api/run.ts";
import { countsOf } from "./acceptance.ts";
import type { RunAttempts } from "./attempts.ts";
import type { Outcome } from "./outcome-counts.ts";
import type { RunResult } from "./run-result.ts";
import { solverIdOf } from "./solvers.ts";

/** All that are given must hold. */
export interface ResultFilter {
  problemIds?: ReadonlySet<string>;
  solverId?: string;
  outcomes?: readonly Outcome[] | null;
  accepted?: boolean | null;
  verdict?: RunResult["verdict"];
}

export type ResultOrder = "NEWEST" | "SLOWEST";

/** A place in the order. It is no offset, so results that are added in front of it shift nothing. */
export interface Place {
  runId: string;
  /** Stands in for the Run once that has been removed. */
  createdAt: number;
  /** The problem's place in its Run. */
  position: number;
  elapsedMs: number;
}

/** False if the Run's summary already shows that none of its results match, which saves reading them. */
export function mayHaveMatches(run: Run, { solverId, outcomes, accepted }: ResultFilter): boolean {
  if (solverId !== undefined && solverId !== solverIdOf(run)) return false;
  if (!isFinished(run)) return true;
  if (outcomes && !outcomes.some((outcome) => countsOf(run)[outcome] > 0)) return false;
  return accepted == null || run.summary.accepted !== (accepted ? 0 : run.progress.totalProblems);
}

function matches({ problemId, judgement, verdict }: RunResult, filter: ResultFilter): boolean {
  return (
    (!filter.problemIds || filter.problemIds.has(problemId)) &&
    (!filter.outcomes || filter.outcomes.includes(judgement.outcome as Outcome)) &&
    (filter.accepted == null || filter.accepted === judgement.accepted) &&
    (filter.verdict == null || filter.verdict === verdict)
  );
}

const timeOf = ({ elapsedMs }: RunResult) => elapsedMs ?? -1;

/** Where `place` is among these Runs: the index of its Run, or just in front of the next older one. */
function runIndexOf(runs: readonly RunAttempts[], { runId, createdAt }: Place): number {
  const own = runs.findIndex(({ run }) => run.askedId === runId);
  if (own >= 0) return own;
  const older = runs.findIndex(({ run }) => Date.parse(run.createdAt) < createdAt);
  return (older >= 0 ? older : runs.length) - 0.5;
}

/** The first `size` matches after a place. Runs come newest first, and that order also breaks ties in time. */
export function searchResults(
  runs: readonly RunAttempts<RunResult>[],
  filter: ResultFilter,
  { order, size, after }: { order: ResultOrder; size: number; after?: Place },
) {
  const afterRun = after ? runIndexOf(runs, after) : -1;
  const slowestFirst = (a: RunResult, b: RunResult) => timeOf(b) - timeOf(a);
  let page: RunResult[] = [];
  let [totalCount, left, slowEnough] = [0, 0, -Infinity];
  for (const [index, { problemIds, attempts }] of runs.entries()) {
    for (const result of attempts) {
      if (!matches(result, filter)) continue;
      totalCount++;
      const lead = after && order === "SLOWEST" ? timeOf(result) - after.elapsedMs : 0;
      const distance = index - afterRun || problemIds.indexOf(result.problemId) - (after?.position ?? 0);
      if (lead > 0 || (lead === 0 && distance <= 0)) continue;
      left++;
      if (order === "NEWEST" ? left <= size : timeOf(result) > slowEnough) page.push(result);
      // Sorting a million results for one page would take a second, so only the leaders are kept.
      if (page.length < 2 * size) continue;
      page = page.sort(slowestFirst).slice(0, size);
      slowEnough = timeOf(page.at(-1) as RunResult);
    }
  }
  if (order === "SLOWEST") page = page.sort(slowestFirst).slice(0, size);
  const last = page.at(-1);
  return { page, totalCount, next: last && left > size ? placeOf(last, runs) : undefined };
}

function placeOf(result: RunResult, runs: readonly RunAttempts[]): Place {
  const { askedId: runId, createdAt } = result.run;
  const position = runs.find(({ run }) => run.askedId === runId)?.problemIds.indexOf(result.problemId) ?? 0;
  return { runId, createdAt: Date.parse(createdAt), position, elapsedMs: timeOf(result) };
}
