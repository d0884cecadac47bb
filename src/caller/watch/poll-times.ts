/** When each watcher should poll. docs/freshness.md gives these rules in words. */
import { CLOCK_SLACK_MS } from "../../api/rate-limit.ts";
import type { Window } from "../call-budget.ts";

const SHORTEST_BY_AGE_MS = 8_000;
const LONGEST_WAIT_MS = 13 * 60_000;
/** An idle watcher waits for as long as this many calls take, when the watchers' half is spread evenly. */
const IDLE_CALLS = 50;
/** The last of the watchers' calls go at an even pace, so that no watch falls silent long before the reset. */
const EVENLY_SPREAD_CALLS = 16;
/** Between a reset and the first answer that shows the new window, polls go one at a time. */
const BLIND_GAP_MS = 1_000;

export interface Watch {
  expectsChange: boolean;
  /** Whether usage is watched too, and will show when this has changed. */
  isShownByUsage: boolean;
  wantsRefresh: boolean;
  beganAt: number;
  lastReadAt: number;
  /** The wait that suits how often it changes, with calls to spare. */
  unhurriedMs: number;
  /** The poll itself, and what its event may read. */
  callsPerPoll: number;
}

/** The key's watchers as a whole. */
export interface Crowd {
  window: Readonly<Window> | undefined;
  /** The calls of one poll by each watcher that expects a change. */
  activeCalls: number;
  /** What the events of polls in flight may still read. */
  owedCalls: number;
  lastPollAt: number;
}

/** The watchers' half of the window. Once that is over, the next is taken to be like it. */
function shareIn({ limit = 0, watcherShare, watcherCallsLeft, remaining, seenAt, resetAt }: Window) {
  const usual = Math.max(limit / 2, watcherShare, 1);
  const lengthMs = resetAt - seenAt;
  const endsAt = resetAt + CLOCK_SLACK_MS;
  const evenGapMs = lengthMs / usual;
  // Queries may have spent more than their own half.
  const left = Math.max(Math.min(watcherCallsLeft, Math.floor(remaining / 2)), 0);
  return Date.now() < endsAt
    ? { size: watcherShare, left, endsAt, evenGapMs, isGuess: false }
    : { size: usual, left: usual, endsAt: endsAt + lengthMs, evenGapMs, isGuess: true };
}

/** When the watcher would like to poll. */
export function wantedAt(watch: Watch, { window, activeCalls }: Crowd, shortestMs: number): number {
  if (watch.wantsRefresh) return 0;
  const { lastReadAt, unhurriedMs } = watch;
  const share = window && shareIn(window);
  let waitMs: number;
  if (watch.expectsChange) {
    // Most Runs are over in a minute, and one that has taken hours is unlikely to end in the next.
    const byAgeMs = Math.min(Math.max((lastReadAt - watch.beganAt) / 4, SHORTEST_BY_AGE_MS), LONGEST_WAIT_MS);
    const evenMs = share ? ((share.endsAt - lastReadAt) * activeCalls) / Math.max(share.left, 1) : 0;
    waitMs = Math.min(byAgeMs, Math.max(evenMs, unhurriedMs));
  } else {
    waitMs = Math.min(Math.max(IDLE_CALLS * (share?.evenGapMs ?? 0), unhurriedMs), LONGEST_WAIT_MS);
    if (waitMs === LONGEST_WAIT_MS && watch.isShownByUsage) return Infinity;
  }
  return lastReadAt + Math.max(waitMs, shortestMs);
}

/** The earliest that the watchers' half of the budget allows it. */
export function allowedAt(watch: Watch, { window, activeCalls, owedCalls, lastPollAt }: Crowd): number {
  if (!window) return 0;
  const { size, left, endsAt, isGuess } = shareIn(window);
  if (isGuess) return lastPollAt + BLIND_GAP_MS;
  const yieldsToRuns = !watch.expectsChange && !watch.wantsRefresh && activeCalls > 0;
  if (yieldsToRuns && left <= size / 2) return endsAt;
  const spare = left - owedCalls;
  if (spare - watch.callsPerPoll >= Math.min(size / 2, EVENLY_SPREAD_CALLS)) return 0;
  const since = Math.max(lastPollAt, window.seenAt);
  return since + (endsAt - since) / (Math.max(Math.floor(spare / watch.callsPerPoll), 0) + 1);
}
