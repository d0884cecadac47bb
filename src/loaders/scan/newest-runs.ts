import { HISTORY_PAGE_SIZE } from "../../api/lists.ts";
import type { Run } from "../../api/run.ts";
import { type Need, USUAL_SOLVER_BYTES } from "../../limits/field-cost.ts";
import { LIMITS } from "../../limits/limits.ts";
import { keepHalfOfTheBudget, unreadable, withProgress } from "./cost.ts";
import { readResults } from "./read-results.ts";
import { allOrFirstFailure, BATCH_SIZE, type Scan } from "./scan.ts";

/** Each Run from before `since` is a wasted call, so the batches start this small. */
const FIRST_BATCH_WITH_SINCE = 4;
/** An answer can't hold more solvers than this, so no more are held while the scan goes on. */
const MAX_SOLVERS = LIMITS.answerBytes / USUAL_SOLVER_BYTES;

export interface Span {
  /** How many of the newest Runs. */
  count: number;
  /** Epoch milliseconds. Earlier Runs are left out. */
  since?: number;
}

export interface NewestRuns {
  runs: Run[];
  /** Whether `count` cut them short. */
  hasOlderRuns: boolean;
}

const createdAt = (run: Run) => Date.parse(run.createdAt);

/** The Runs of a span, newest first, with their results if `needs` has those. It fails rather than leave one out. */
export async function newestRuns(scan: Scan, span: Span, needs: ReadonlySet<Need>): Promise<NewestRuns> {
  const { walk } = scan;
  try {
    keepHalfOfTheBudget(scan);
    await Promise.all([scan.firstPage(), prepare(scan, span, needs)]);
    keepHalfOfTheBudget(scan);
    while (!walk.isJoined) await walk.next();
    const unlisted = await unlistedRuns(scan, needs);
    for (;;) {
      await scan.restore(walk.list.ids.slice(0, span.count + 1));
      const { runs, unread, needsPage, hasOlderRuns } = lookThrough(scan, span);
      if (unread.length === 0 && !needsPage) {
        const all = withUnlisted(
          runs,
          unlisted.filter((run) => createdAt(run) >= (span.since ?? -Infinity)),
        );
        const newest = {
          runs: all.slice(0, span.count),
          hasOlderRuns: hasOlderRuns || all.length > span.count,
        };
        if (!needs.has("results")) return newest;
        const results = await readResults(scan, newest.runs);
        return { ...newest, runs: newest.runs.filter((_, index) => results[index]) };
      }
      const mayHoldSolvers = runs.length + unread.length <= MAX_SOLVERS;
      const held = [...needs].filter((need) => need !== "solver" || mayHoldSolvers);
      await allOrFirstFailure([needsPage ? walk.extend() : undefined, readBatch(scan, unread, held)]);
    }
  } catch (error) {
    throw await withProgress(scan, error);
  }
}

async function readBatch(scan: Scan, runIds: string[], needs: Need[]): Promise<void> {
  await scan.read(runIds, needs);
  if (!needs.includes("results")) return;
  // Results that were read beside their Run are lost unless they are loaded, even if the ask then fails.
  const runs = runIds.flatMap((id) => scan.runOf(id) ?? []);
  await Promise.allSettled(runs.map((run) => scan.tools.results.load(run)));
}

/** While the first page is on its way: loads the archive from disk, and sets off for the Runs that were active. */
async function prepare(scan: Scan, { count }: Span, needs: ReadonlySet<Need>): Promise<void> {
  const { operation, runs } = scan.tools;
  await scan.walk.opened;
  const { ids, active = [] } = scan.walk.list;
  const created = operation.caller().newRuns.unlisted.map((runId) => ({ runId, hasResults: false }));
  for (const { runId, hasResults } of [...active, ...created]) {
    if (scan.known(runId) !== undefined || ids.indexOf(runId) >= count) continue;
    const withResults = hasResults && needs.has("outcomes");
    runs.load(runId, withResults ? [...needs, "results"] : needs).catch(() => {});
  }
  await scan.restore(ids.slice(0, count + 1));
}

/** The Runs that this key has created here and the API's list doesn't show yet. */
async function unlistedRuns(scan: Scan, needs: ReadonlySet<Need>): Promise<Run[]> {
  const { archive, newRuns } = scan.tools.operation.caller();
  for (const runId of newRuns.unlisted) if (scan.walk.list.ids.includes(runId)) newRuns.accountFor(runId);
  const runIds = newRuns.unlisted;
  if (runIds.length === 0) return [];
  // One may have been deleted before any list showed it.
  for (const runId of runIds) archive.doubt(runId);
  await readBatch(scan, runIds, [...needs]);
  return runIds.flatMap((runId) => {
    const run = scan.known(runId);
    if (run instanceof Error) throw unreadable(runId, run);
    return run ?? [];
  });
}

function withUnlisted(listed: Run[], unlisted: Run[]): Run[] {
  const runs = [...listed];
  for (const run of unlisted.toReversed()) {
    if (runs.some(({ askedId }) => askedId === run.askedId)) continue;
    const place = runs.findIndex((other) => createdAt(other) <= createdAt(run));
    runs.splice(place === -1 ? runs.length : place, 0, run);
  }
  return runs;
}

/** The span's Runs as far as they are known, and what to read next: a batch of Runs, another page, or both. */
function lookThrough(scan: Scan, { count, since }: Span) {
  const { ids, isComplete } = scan.walk.list;
  const runs: Run[] = [];
  const unread: string[] = [];
  const found = (needsPage: boolean, hasOlderRuns = false) => ({ runs, unread, needsPage, hasOlderRuns });
  const batchSize = () =>
    since === undefined
      ? BATCH_SIZE
      : Math.min(Math.max(runs.length, FIRST_BATCH_WITH_SINCE), HISTORY_PAGE_SIZE);
  for (const runId of ids) {
    const isPastCount = runs.length + unread.length >= count;
    // With `since`, only its date tells whether one more Run is an older Run of the span.
    if (isPastCount && since === undefined && !scan.walk.omitted.has(runId)) return found(false, true);
    const run = scan.known(runId);
    if (run === null) continue;
    if (run === undefined) {
      if (unread.push(runId) < batchSize() && !isPastCount) continue;
      return found(since === undefined && !isComplete && ids.length <= count);
    }
    if (run instanceof Error) {
      if (unread.length > 0) return found(false);
      // Its date is unknown, but it is no newer than the Run in front of it.
      const newer = runs.at(-1);
      if (newer && createdAt(newer) <= (since ?? -Infinity)) return found(false);
      throw unreadable(runId, run, newer && createdAt(newer));
    }
    if (since !== undefined && createdAt(run) < since) return found(false);
    if (isPastCount) return found(false, true);
    runs.push(run);
  }
  return found(!isComplete && (since === undefined || unread.length === 0));
}
