import { isFinished, type Run } from "../../api/run.ts";
import { isFault } from "../../base/fault.ts";
import { type Attempt, attemptsInSummary, attemptsOf, type RunAttempts } from "../../rules/attempts.ts";
import type { RunResult } from "../../rules/run-result.ts";
import { usableResults } from "../results-loader.ts";
import { unreadable, withProgress } from "./cost.ts";
import { allOrFirstFailure, BATCH_SIZE, type Scan } from "./scan.ts";

/**
 * Each Run's results, in the same order, or null for a Run that turns out to have been removed. Those that the archive
 * lacks are read in batches, and a batch with a failure is the last.
 */
export async function readResults(scan: Scan, runs: readonly Run[]): Promise<(RunResult[] | null)[]> {
  const { operation, runs: runLoader } = scan.tools;
  const found = runs.map((run) => usableResults(runLoader.archived(run.askedId), run) ?? null);
  const lacking = [...runs.entries()].filter(([index]) => !found[index]);
  for (let start = 0; start < lacking.length; start += BATCH_SIZE) {
    const reads = lacking.slice(start, start + BATCH_SIZE).map(async ([index, run]) => {
      found[index] = await readUnlessRemoved(scan, run);
    });
    await allOrFirstFailure(reads);
    await operation.caller().archive.written();
  }
  return found;
}

async function readUnlessRemoved(scan: Scan, run: Run): Promise<RunResult[] | null> {
  try {
    return await scan.tools.results.load(run);
  } catch (error) {
    if (isFault(error, "NOT_FOUND")) await scan.read([run.askedId], []);
    if (scan.known(run.askedId) === null) return null;
    throw unreadable(run.askedId, error as Error, Date.parse(run.createdAt) + 1);
  }
}

/** What these Runs did with their problems, leaving out each Run that has none of `problemIds`. */
export async function readAttempts(
  scan: Scan,
  runs: readonly Run[],
  problemIds: ReadonlySet<string> | undefined,
  mayUseSummary: boolean,
): Promise<RunAttempts<Attempt>[]> {
  try {
    const parts = runs.map((run) => scan.tools.runs.part(run.askedId, "problemIds"));
    const idsByRun = parts.some((part) => part instanceof Promise)
      ? await Promise.all(parts)
      : (parts as string[][]);
    const touched = runs.flatMap((run, index) => {
      const ids = idsByRun[index] as string[];
      if (problemIds && !ids.some((id) => problemIds.has(id))) return [];
      const isEmpty = run.progress.completedProblems === 0;
      const known = isEmpty
        ? attemptsOf(run, ids, [])
        : mayUseSummary
          ? attemptsInSummary(run, ids)
          : undefined;
      return { run, ids, known };
    });
    const unknown = touched.filter(({ known }) => !known);
    const results = await readResults(
      scan,
      unknown.map(({ run }) => run),
    );
    for (const [index, one] of unknown.entries()) {
      const rows = results[index];
      if (rows) one.known = attemptsOf(one.run, one.ids, rows);
    }
    return touched.flatMap(({ known }) => known ?? []);
  } catch (error) {
    throw await withProgress(scan, error);
  }
}

/** Whether a Run can have solved anything. */
export const mayHaveSolved = (run: Run) => !isFinished(run) || run.summary.accepted > 0;
