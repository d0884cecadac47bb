import { CLOCK_SLACK_MS, type RateLimit } from "../api/rate-limit.ts";
import { fromWallTime, monotonicNow, toWallTime } from "../base/clock.ts";
import { Fault } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";

/** A spent budget still lets one read through this often, in case we misread the headers. */
const PROBE_INTERVAL_MS = 60_000;
/** Over an hour, even with a reset that is rounded up. */
const LONG_WINDOW_MS = 3_600_000 + CLOCK_SLACK_MS;

type Reported = NonNullable<RateLimit["window"]>;

/** Its `resetAt` and `seenAt` are monotonic. */
interface Window extends Reported {
  /** When we first heard of it. */
  seenAt: number;
  /** Half of the calls that it had left then, and what watchers have not yet spent of that half. */
  watcherShare: number;
  watcherCallsLeft: number;
}

/** What subscriptions may spend of a window. Times are monotonic. */
export interface PollingBudget {
  seenAt: number;
  endsAt: number;
  isOver: boolean;
  isLong: boolean;
  /** Half of the calls that the window had when it was first seen, and what is left of that half. */
  share: number;
  shareLeft: number;
  aboveReserve: number;
  /** The time for each call, when the share is spread evenly. */
  gapMs: number;
}

/** A call that has been counted and not yet answered. */
export interface Spend {
  isForWatcher: boolean;
  answersBefore: number;
}

/** Why a read can't go now. With no time, it depends on answers that are still to come. */
export interface Hold {
  /** Epoch milliseconds. */
  until?: number;
  isSpent?: boolean;
}

/** What the API has told us about one key's allowance of calls. It holds numbers only, and never the key. */
export class CallBudget {
  #window: Window | undefined;
  #spentUntil = 0;
  #probeAt = 0;
  #answers = 0;
  /** Monotonic time less the API's time, once the API has sent a window. */
  #apiClockOffset: number | undefined;
  #watcherCallsInFlight = 0;

  /** The latest that we have heard of, which may be over. */
  get window(): Readonly<Window> | undefined {
    return this.#window;
  }

  get isSpent(): boolean {
    return monotonicNow() < this.#spentUntil;
  }

  /** Monotonic, and in the past unless the budget is spent. */
  get spentUntil(): number {
    return this.#spentUntil;
  }

  /** The monotonic time of one of the API's timestamps. */
  fromApiTime(timestamp: string): number {
    const time = Date.parse(timestamp);
    return this.#apiClockOffset === undefined ? fromWallTime(time) : time + this.#apiClockOffset;
  }

  /** Undefined while no limit is known. */
  forPolling(): PollingBudget | undefined {
    if (!this.#window) return undefined;
    const { limit = 0, remaining, seenAt, resetAt, watcherShare: share, watcherCallsLeft } = this.#window;
    const [lengthMs, endsAt] = [resetAt - seenAt, resetAt + CLOCK_SLACK_MS];
    const leftMs = endsAt - monotonicNow();
    const aboveReserve = remaining - reserveOf(this.#window);
    const shareLeft = Math.min(watcherCallsLeft, aboveReserve);
    const isOver = leftMs <= 0;
    // The next window is taken to be like this one. Within one, queries may have left less than the share.
    const gapMs = isOver
      ? lengthMs / Math.max(limit / 2, share, 1)
      : Math.max(lengthMs / Math.max(share, 1), leftMs / Math.max(shareLeft, 1));
    return {
      seenAt,
      endsAt,
      isOver,
      isLong: lengthMs > LONG_WINDOW_MS,
      share,
      shareLeft,
      aboveReserve,
      gapMs,
    };
  }

  /** Times are epoch milliseconds. */
  status() {
    const now = monotonicNow();
    const { limit = null, remaining = null, resetAt = 0 } = this.#window ?? {};
    if (now < this.#spentUntil)
      return { callLimit: limit, callsRemaining: 0, resetsAt: toWallTime(this.#spentUntil) };
    if (now < resetAt) return { callLimit: limit, callsRemaining: remaining, resetsAt: toWallTime(resetAt) };
    return { callLimit: limit, callsRemaining: limit, resetsAt: null };
  }

  /** `isEarly` is true for an operation's first reads, which alone may have the last calls of a window. */
  holdFor(isEarly: boolean, inFlight: number): Hold | undefined {
    const now = monotonicNow();
    if (now < this.#spentUntil) {
      return now >= this.#probeAt && inFlight === 0
        ? undefined
        : { until: toWallTime(this.#spentUntil), isSpent: true };
    }
    const window = this.#window;
    if (!window) return undefined;
    const reserve = isEarly ? 0 : reserveOf(window);
    const remaining = now < window.resetAt ? window.remaining : (window.limit ?? Infinity);
    if (remaining <= reserve) return { until: toWallTime(window.resetAt), isSpent: remaining === 0 };
    // The API may or may not have counted the calls in flight yet.
    return remaining - inFlight > reserve ? undefined : {};
  }

  spend(isForWatcher: boolean): Spend {
    this.#probeAt = monotonicNow() + PROBE_INTERVAL_MS;
    if (isForWatcher) {
      this.#watcherCallsInFlight++;
      if (this.#window) this.#window.watcherCallsLeft--;
    }
    return { isForWatcher, answersBefore: this.#answers };
  }

  /** Ends a spend, with what its answer said, if one came. */
  end(spend: Spend, answered: { status: number; rateLimit: RateLimit } | undefined): void {
    if (answered) {
      // Answers to calls that overlapped come in any order, so they may only make the picture worse.
      const isLatest = spend.answersBefore === this.#answers++;
      this.#probeAt = monotonicNow() + PROBE_INTERVAL_MS;
      this.#observe(answered.status, answered.rateLimit, isLatest);
    }
    if (spend.isForWatcher) this.#watcherCallsInFlight--;
  }

  #observe(status: number, { window: reported, retryAt }: RateLimit, isLatest: boolean): void {
    const window = reported && { ...reported, resetAt: fromWallTime(reported.resetAt) };
    if (window) this.#apiClockOffset = window.resetAt - window.apiResetAt;
    const now = monotonicNow();
    const known = this.#window;
    const isFreshNews = isLatest && status < 500 && status !== 429;
    if (!window) {
      if (known && isFreshNews && (now >= known.resetAt || known.remaining === 0)) this.#window = undefined;
    } else if (known && isSameWindow(known, window)) {
      known.remaining = isLatest ? window.remaining : Math.min(known.remaining, window.remaining);
      // The API doesn't count calls that never reached it, so an outage must not use up the watchers' half.
      const unspent = known.remaining - known.watcherShare - 1 - this.#watcherCallsInFlight;
      known.watcherCallsLeft = Math.max(known.watcherCallsLeft, unspent);
      if (now >= known.resetAt) known.resetAt = window.resetAt;
    } else if (!known || isLatest || window.apiResetAt > known.apiResetAt) {
      const watcherShare = Math.floor(window.remaining / 2);
      const watcherCallsLeft = watcherShare - this.#watcherCallsInFlight;
      this.#window = { seenAt: now, watcherShare, watcherCallsLeft, ...window };
    }

    if (status === 429 && retryAt !== undefined) this.#spentUntil = fromWallTime(retryAt);
    else if (window && this.#window?.remaining === 0) this.#spentUntil = this.#window.resetAt;
    else if (isFreshNews) this.#spentUntil = 0;
  }
}

/** The last calls of a window, which only an operation's first reads may have. */
function reserveOf({ limit, watcherShare }: Window): number {
  return Math.min(Math.floor((limit ?? 2 * watcherShare) / 10), LIMITS.reservedCalls);
}

/** A reset can jitter by a second. A window that is itself that short shows by its refill. */
function isSameWindow(known: Window, { apiResetAt, remaining }: Reported): boolean {
  const shift = apiResetAt - known.apiResetAt;
  const isRefilled = shift > 0 && remaining > known.remaining && monotonicNow() >= known.resetAt;
  return Math.abs(shift) <= CLOCK_SLACK_MS && !isRefilled;
}

export function outOfCalls(until: number, isSpent: boolean | undefined): Fault {
  const cause = isSpent
    ? "This key has spent its API calls."
    : `This key's last few API calls are kept for operations of at most ${LIMITS.earlyReads} reads.`;
  return new Fault("RATE_LIMITED", `${cause} Try again at ${new Date(until).toISOString()}.`, {
    retryAt: until,
  });
}
