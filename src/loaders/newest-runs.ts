import type { GraphQLResolveInfo } from "graphql";
import { HISTORY_PAGE_SIZE, historyResource } from "../api/lists.ts";
import { neverEnds } from "../api/pages.ts";
import type { Run } from "../api/run.ts";
import type { OperationState } from "./operation-state.ts";

const FIRST_BATCH = 4;

/** Every Run's id, newest first and once each. A page is read only when its turn has come. */
async function* everyRunId(state: OperationState): AsyncGenerator<string> {
  const seen = new Set<string>();
  const followed = new Set<string | undefined>();
  for (let cursor: string | null | undefined; cursor !== null; ) {
    if (followed.has(cursor)) throw neverEnds();
    followed.add(cursor);
    const { items, nextCursor } = await state.reads.load(historyResource(HISTORY_PAGE_SIZE, cursor));
    state.runs.noteListed(items);
    const unlisted = cursor === undefined ? state.operation.caller().newRuns.missingFrom(items) : [];
    for (const runId of [...unlisted, ...items]) if (seen.size < seen.add(runId).size) yield runId;
    cursor = nextCursor;
  }
}

/** Waits for every read before it fails, so that each is kept for the next try. */
export async function allOrFirstFailure<Value>(reads: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(reads);
  return Promise.all(reads);
}

/** The newest `count` Runs, none from before `since`. It fails rather than leave one out. */
export async function newestRuns(
  state: OperationState,
  count: number,
  since: number | undefined,
  info: GraphQLResolveInfo,
) {
  const reads: Promise<Run | Error>[] = [];
  const endsTheScan = (run: Run | Error) =>
    run instanceof Error || Date.parse(run.createdAt) < (since ?? -Infinity);
  let listed = 0;
  let checked = 0;
  try {
    for await (const runId of everyRunId(state)) {
      // One more than is wanted tells whether there are older Runs. With `since`, only its date can.
      if (++listed <= count || since !== undefined)
        reads.push(state.runs.load(runId, state.needsAt(info)).catch((error: Error) => error));
      if (listed > count) break;
      // Each Run from before `since` is a wasted call, so the batches start small.
      const batchSize = Math.min(Math.max(checked, FIRST_BATCH), HISTORY_PAGE_SIZE);
      if (since === undefined || listed - checked < batchSize) continue;
      if ((await Promise.all(reads.slice(checked))).some(endsTheScan)) break;
      checked = listed;
    }
  } catch (error) {
    reads.push(Promise.resolve(error as Error));
  }
  const read = await Promise.all(reads);
  const end = read.findIndex(endsTheScan);
  if (read[end] instanceof Error) throw read[end];
  return {
    runs: read.slice(0, end === -1 ? count : end) as Run[],
    hasOlderRuns: end === -1 && listed > count,
  };
}
