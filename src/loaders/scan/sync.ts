import { sleep } from "../../base/cancellation.ts";
import { isFault } from "../../base/fault.ts";
import { LIMITS } from "../../limits/limits.ts";
import type { Operation } from "../operation.ts";
import { OperationState } from "../operation-state.ts";
import { usableResults } from "../results-loader.ts";
import { type ArchiveStatus, archiveStatus, statusOf, unreadable } from "./cost.ts";
import { readResults } from "./read-results.ts";
import { BATCH_SIZE, Scan } from "./scan.ts";

/** A Run, its results, and those once more if they were short. */
const MOST_CALLS_PER_RUN = 3;
const BUDGET_CHECK_MS = 1_000;

/** Resolves to how many calls may be made now, once that is enough for a Run. A fifth of the limit stays untouched. */
async function spareCalls({ caller, cancellation }: Operation): Promise<number> {
  for (; ; await sleep(BUDGET_CHECK_MS, cancellation)) {
    const { callLimit, callsRemaining, resetsAt } = caller().status();
    if (callsRemaining === null) return Infinity;
    const spare = callsRemaining - Math.ceil((callLimit ?? 0) / 5);
    // With no reset ahead, the window is new and waiting would bring nothing.
    if (spare >= MOST_CALLS_PER_RUN || resetsAt === null) return spare;
  }
}

/** Lists the whole history again and reads all that is missing, giving the status after each step. */
export async function* syncArchive(subscription: Operation): AsyncGenerator<ArchiveStatus> {
  // Its calls are the user's own wish, so they don't come out of the watchers' half of the budget.
  const operation = { ...subscription, isWatcher: false };
  const state = new OperationState(operation);
  const scan = new Scan(state);
  const { walk } = scan;
  const { runsTotal } = await archiveStatus(scan);
  const done = new Set<string>();
  const isListed = () => walk.isAtEnd || walk.walked.size > LIMITS.reportRuns;

  function isArchived(runId: string): boolean {
    const run = scan.runOf(runId);
    const archived = state.runs.archived(runId);
    return Boolean(run && archived?.snapshots && usableResults(archived, run));
  }

  async function readRuns(runIds: string[]): Promise<void> {
    // A file that 0.2.0 wrote has no problems, so its Run is read again too.
    const lacking = runIds.filter((runId) => !scan.runOf(runId) || !state.runs.archived(runId)?.snapshots);
    await scan.read(lacking, ["problems", "results"]);
    await readResults(
      scan,
      runIds.flatMap((runId) => scan.runOf(runId) ?? []),
    );
    for (const runId of runIds) {
      const answer = scan.known(runId);
      if (answer instanceof Error) throw unreadable(runId, answer);
      done.add(runId);
    }
  }

  for (;;) {
    await scan.restore(walk.list.ids);
    const unread = isListed() ? walk.list.ids.filter((runId) => !done.has(runId) && !isArchived(runId)) : [];
    const status = statusOf(scan, runsTotal, Math.floor(walk.walked.size / walk.pageSize));
    if (isListed() && unread.length === 0) return yield status;
    yield { ...status, isComplete: false };

    const runCount = Math.floor((await spareCalls(operation)) / MOST_CALLS_PER_RUN);
    // Each step has its own count of calls.
    state.renew();
    state.reads.noteKeyAccepted();
    try {
      await (isListed()
        ? readRuns(unread.slice(0, Math.min(Math.max(runCount, 1), BATCH_SIZE)))
        : walk.next());
    } catch (error) {
      // Something else has spent the budget meanwhile.
      if (!isFault(error, "RATE_LIMITED") || !error.details.retryAt) throw error;
      await sleep(BUDGET_CHECK_MS, operation.cancellation);
    }
  }
}
