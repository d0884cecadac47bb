/** When each watch should poll. docs/freshness.md gives these rules in words. Times are monotonic. */
import type { PollingBudget } from "../call-budget.ts";

/** The docs promise 13 minutes, which leaves half a minute for the calls themselves. */
export const IDLE_WAIT_MS = 12.5 * 60_000;
/** With calls to spare, waits grow from POLL_INTERVAL_MS to this many times that while nothing changes. */
export const MAX_SLOWDOWN = 15;
const SHORTEST_WAIT_MS = { thin: 12_000, ample: 8_000 };
/** On an ample budget, an idle watch uses one in this many of the subscriptions' calls. */
const IDLE_CALLS = 50;
/** The last calls go at an even pace, so that no subscription falls silent long before the reset. */
const EVENLY_SPREAD_CALLS = 16;
/** Between a reset and the first answer that shows the new window, polls go one at a time. */
const GAP_AFTER_RESET_MS = 1_000;

/** Something that is polled, as the pacer sees it. */
export interface Watch {
  /** When its last read began, and when that ended. */
  readonly askedAt: number;
  readonly answeredAt: number;
  /** The wait that suits how often it changes, when calls are no object. */
  readonly livelyMs: number;
  readonly longestWaitMs: number;
  /** The poll itself, and what its event may read. */
  readonly callsPerPoll: number;
  /** For a Run that has not finished: when the watch began. */
  readonly activeSince?: number;
  /** Since when a change has been due, such as the charge of a Run that has finished. */
  readonly expectedSince?: number;
  readonly failingSince?: number;
  /** One read must begin soon after this time. */
  readonly readAt?: number;
  /** When to poll out of turn, because something has happened to a Run. */
  readonly refreshAt?: number;
  /** The API asked for a pause until then. */
  readonly notBefore?: number;
  /** Whether it watches a Run whose end or charge is still to be shown. */
  readonly awaitsRun?: boolean;
  readonly isPolling: boolean;
  /** The watches whose polls would also show that a Run was created. */
  partners?(): Watch[];
  poll(isCounted: boolean): Promise<void>;
}

/** Fewer than four calls a minute for subscriptions, as on 360 a day. */
export function isThin(budget: PollingBudget | undefined): boolean {
  return budget !== undefined && IDLE_CALLS * budget.gapMs >= IDLE_WAIT_MS;
}

/** Whether it polls for a change that is on its way, and not just in case. */
export function expectsChange(watch: Watch): boolean {
  return watch.activeSince !== undefined || overdueMs(watch) < IDLE_WAIT_MS;
}

/** When the watch would like to poll. `busyCalls` is one poll by each of the key's watches that expect a change. */
export function wantedAt(watch: Watch, budget: PollingBudget | undefined, busyCalls: number): number {
  if (watch.refreshAt !== undefined) return watch.refreshAt;
  const { askedAt, answeredAt, activeSince, livelyMs, longestWaitMs, readAt = -Infinity } = watch;
  const shortestMs = SHORTEST_WAIT_MS[isThin(budget) ? "thin" : "ample"];
  // Most Runs are over in a minute, and one that has taken hours is unlikely to end in the next.
  const byAgeMs = activeSince === undefined ? Infinity : (askedAt - activeSince) / 4;
  const promisedMs = Math.max(Math.min(byAgeMs, overdueMs(watch), longestWaitMs), shortestMs);
  const deadline = readAt > askedAt ? readAt : Infinity;
  if (budget && isThin(budget)) {
    const at = promisedMs < longestWaitMs ? askedAt + promisedMs : idleTurnAt(watch);
    const spareAt = activeSince === undefined ? Infinity : answeredAt + spareGapMs(budget) * busyCalls;
    return Math.min(at, spareAt, deadline);
  }
  const affordableMs = (budget?.gapMs ?? 0) * (expectsChange(watch) ? busyCalls : IDLE_CALLS);
  return Math.min(askedAt + promisedMs, answeredAt + Math.max(affordableMs, livelyMs), deadline);
}

/** The time for each call that the idle polls leave over: 22 minutes on 360 calls a day, and 25 s on 300 an hour. */
function spareGapMs({ gapMs }: PollingBudget): number {
  return 1 / Math.max(1 / gapMs - 1 / IDLE_WAIT_MS, 0);
}

/** How long it had been failing, or waiting for a change, at its last read. Waiting that long again doubles the waits. */
function overdueMs({ askedAt, answeredAt, failingSince, expectedSince }: Watch): number {
  const since = failingSince ?? expectedSince ?? Infinity;
  return since <= answeredAt ? Math.max(askedAt - since, 0) : Infinity;
}

/** Usage and the history both show a new Run, so while both work they take turns. */
function idleTurnAt(watch: Watch): number {
  const { askedAt, longestWaitMs } = watch;
  const partners = watch.partners?.() ?? [];
  const isFailing = [watch, ...partners].some(({ failingSince }) => failingSince !== undefined);
  if (isFailing || partners.length === 0) return askedAt + longestWaitMs;
  const turns = partners.flatMap((partner) => (partner.askedAt >= askedAt ? partner.askedAt : []));
  return Math.min(askedAt + longestWaitMs, ...turns) + longestWaitMs;
}

/** On a long window, the polls that a Run needs are not counted against the subscriptions' half. */
export function isCounted(watch: Watch, budget: PollingBudget | undefined): boolean {
  const isForRun = watch.awaitsRun || watch.refreshAt !== undefined;
  return !(isForRun && budget?.isLong && isThin(budget));
}

/** The earliest that the budget allows the poll. `owedCalls` is what polls in flight may still cost. */
export function allowedAt(
  watch: Watch,
  budget: PollingBudget,
  owedCalls: number,
  lastPollAt: number,
): number {
  const { isOver, seenAt, endsAt, share, shareLeft, aboveReserve } = budget;
  if (isOver) return lastPollAt + GAP_AFTER_RESET_MS;
  const left = (isCounted(watch, budget) ? shareLeft : aboveReserve) - owedCalls;
  if (left - watch.callsPerPoll >= Math.min(share / 2, EVENLY_SPREAD_CALLS)) return -Infinity;
  const since = Math.max(lastPollAt, seenAt);
  return since + (endsAt - since) / (Math.max(Math.floor(left / watch.callsPerPoll), 0) + 1);
}
