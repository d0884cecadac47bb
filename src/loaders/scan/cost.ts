/** What a scan may spend, what a complete archive would cost, and the errors that say so. */
import { RESULTS_PAGE_SIZE } from "../../api/lists.ts";
import { isFinal } from "../../api/run.ts";
import { usageResource } from "../../api/usage.ts";
import { Fault, isFault } from "../../base/fault.ts";
import { LIMITS } from "../../limits/limits.ts";
import { USUAL_LIMIT } from "../reads.ts";
import type { Scan } from "./scan.ts";

/** A budget that comes back sooner than this is not worth saving. */
const SHORT_WINDOW_MS = 5 * 60_000;
const HALF_IS_THE_MOST = "A question about the history may spend half of the calls that the key has left";

export interface ArchiveStatus {
  runsRead: number;
  runsTotal: number;
  callsToComplete: number;
  isComplete: boolean;
}

/** Also keeps one call in hand, with which an unfinished ask learns how many Runs there are. */
export function keepHalfOfTheBudget({ tools: { operation, reads }, walk }: Scan): void {
  const { callsRemaining, resetsAt } = operation.caller().status();
  const isLongWindow = callsRemaining !== null && (resetsAt ?? 0) - Date.now() > SHORT_WINDOW_MS;
  const half = isLongWindow ? Math.floor((callsRemaining + Number(walk.walked.size > 0)) / 2) : Infinity;
  const { calls, reason } =
    half < USUAL_LIMIT.calls ? { calls: half, reason: HALF_IS_THE_MOST } : USUAL_LIMIT;
  reads.limit = { calls: Math.max(calls - 1, LIMITS.earlyReads), reason };
}

/** The figures for the list as it stands. Its Runs must have been restored. `runsCreated` is usage's count. */
export function statusOf({ tools: { runs }, walk }: Scan, runsCreated: number, pagesRead = 0): ArchiveStatus {
  const { list, isJoined, omitted, pageSize } = walk;
  const ids = isJoined ? list.ids : [...new Set([...walk.walked, ...list.ids])];
  const active = new Set(list.active?.map(({ runId }) => runId));
  const isListed = isJoined && list.isComplete;
  const runsTotal = isListed ? ids.length : Math.max(runsCreated, ids.length);
  let [runsRead, calls] = [0, 2 * (runsTotal - ids.length)];
  for (const runId of ids) {
    const archived = runs.archived(runId);
    const final = archived && isFinal(archived.run) ? archived : undefined;
    if (final ? final.results && final.snapshots : active.has(runId)) runsRead++;
    if (!final?.snapshots || final.mayBeRemoved || omitted.has(runId)) calls++;
    if (!final?.results) calls += Math.ceil((final?.problemIds.length || 1) / RESULTS_PAGE_SIZE);
  }
  const isComplete = isListed && runsRead === runsTotal;
  // A sync lists the whole history again, and reads usage.
  const pages = Math.max(Math.floor(runsTotal / pageSize) + 2 - pagesRead, 0);
  return { runsRead, runsTotal, callsToComplete: isComplete ? 0 : calls + pages, isComplete };
}

/** Usage is read only while the list can't say how many Runs there are. */
export async function runsCreated({ tools: { reads }, walk }: Scan): Promise<number> {
  if (walk.list.isComplete && (walk.isJoined || walk.walked.size === 0)) return 0;
  return (await reads.load(usageResource)).activity.runsCreated.total;
}

/** In at most two calls. */
export async function archiveStatus(scan: Scan): Promise<ArchiveStatus> {
  const { walk } = scan;
  const beside = async () => {
    await walk.opened;
    await Promise.all([runsCreated(scan), scan.restore(walk.list.ids)]);
  };
  await Promise.all([scan.firstPage(), beside()]);
  await scan.restore([...walk.walked]);
  return statusOf(scan, await runsCreated(scan));
}

const ranOutOfCalls = (error: unknown) => isFault(error, "LIMIT_EXCEEDED", "RATE_LIMITED");

/** Adds to an error for lack of calls how far the archive has got, and what the rest costs. */
export function withProgress(scan: Scan, error: unknown): unknown {
  // Without an answer to this key, nothing about its archive may be told.
  if (!ranOutOfCalls(error) || scan.walk.walked.size === 0) return error;
  scan.unfinished ??= unfinished(scan, error);
  return scan.unfinished;
}

async function unfinished(scan: Scan, { code, message, details }: Fault): Promise<Fault> {
  const { reads } = scan.tools;
  // The call that `keepHalfOfTheBudget` kept in hand.
  reads.limit = { ...reads.limit, calls: Math.min(reads.limit.calls + 1, USUAL_LIMIT.calls) };
  await scan.restore(scan.walk.list.ids);
  const status = statusOf(scan, await runsCreated(scan).catch(() => 0));
  const progress =
    `The archive holds ${status.runsRead} of ${status.runsTotal} Runs, and the rest takes at most about ` +
    `${status.callsToComplete} calls. Asking again goes on from there, and so does \`syncArchive\`.`;
  return new Fault(code, `${message} ${progress}`, { ...details, extensions: { archive: status } });
}

/** Names the Run that stopped a scan. `since` is a time that would leave it out. */
export function unreadable(runId: string, error: Error, since?: number): Error {
  if (!(error instanceof Fault) || ranOutOfCalls(error) || isFault(error, "UNAUTHENTICATED", "CANCELLED"))
    return error;
  const wayRound = since
    ? ` To leave out it and all older Runs, give \`since: "${new Date(since).toISOString()}"\`.`
    : "";
  return new Fault(
    error.code,
    `The Run ${JSON.stringify(runId)} can't be read.${wayRound} ${error.message}`,
    error.details,
  );
}
