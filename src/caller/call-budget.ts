import { CLOCK_SLACK_MS, type RateLimit } from "../api/rate-limit.ts";
import { Fault } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";

/** A spent budget still lets one read through this often, in case we misread the headers. */
const PROBE_INTERVAL_MS = 60_000;

type Reported = NonNullable<RateLimit["window"]>;

export interface Window extends Reported {
  /** When we first heard of it. */
  seenAt: number;
  /** Half of the calls that it had left then, and what watchers have not yet spent of that half. */
  watcherShare: number;
  watcherCallsLeft: number;
}

/** A call that has been counted and not yet answered. */
export interface Spend {
  isForWatcher: boolean;
  answersBefore: number;
}

/** Why a read can't go now. With no time, it depends on answers that are still to come. */
export interface Hold {
  until?: number;
  isSpent?: boolean;
}

/** What the API has told us about one key's allowance of calls. It holds numbers only, and never the key. */
export class CallBudget {
  #window: Window | undefined;
  #spentUntil = 0;
  #probeAt = 0;
  #answers = 0;
  #watcherCallsInFlight = 0;

  /** The latest that we have heard of, which may be over. */
  get window(): Readonly<Window> | undefined {
    return this.#window;
  }

  get isSpent(): boolean {
    return Date.now() < this.#spentUntil;
  }

  status() {
    const now = Date.now();
    const { limit = null, remaining = null, resetAt = 0 } = this.#window ?? {};
    if (now < this.#spentUntil) return { callLimit: limit, callsRemaining: 0, resetsAt: this.#spentUntil };
    if (now < resetAt) return { callLimit: limit, callsRemaining: remaining, resetsAt: resetAt };
    return { callLimit: limit, callsRemaining: limit, resetsAt: null };
  }

  /** `isEarly` is true for an operation's first reads, which alone may have the last calls of a window. */
  holdFor(isEarly: boolean, inFlight: number): Hold | undefined {
    const now = Date.now();
    if (now < this.#spentUntil) {
      return now >= this.#probeAt && inFlight === 0 ? undefined : { until: this.#spentUntil, isSpent: true };
    }
    const window = this.#window;
    if (!window) return undefined;
    const size = window.limit ?? 2 * window.watcherShare;
    const reserve = isEarly ? 0 : Math.min(Math.floor(size / 10), LIMITS.reservedCalls);
    const remaining = now < window.resetAt ? window.remaining : (window.limit ?? Infinity);
    if (remaining <= reserve) return { until: window.resetAt, isSpent: remaining === 0 };
    // The API may or may not have counted the calls in flight yet.
    return remaining - inFlight > reserve ? undefined : {};
  }

  spend(isForWatcher: boolean): Spend {
    this.#probeAt = Date.now() + PROBE_INTERVAL_MS;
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
      this.#probeAt = Date.now() + PROBE_INTERVAL_MS;
      this.#observe(answered.status, answered.rateLimit, isLatest);
    }
    if (spend.isForWatcher) this.#watcherCallsInFlight--;
  }

  #observe(status: number, { window, retryAt }: RateLimit, isLatest: boolean): void {
    const now = Date.now();
    const known = this.#window;
    const isFreshNews = isLatest && status < 500 && status !== 429;
    if (!window) {
      if (known && (now >= known.resetAt || (isFreshNews && known.remaining === 0))) this.#window = undefined;
    } else if (known && isSameWindow(known, window)) {
      known.remaining = isLatest ? window.remaining : Math.min(known.remaining, window.remaining);
      if (now >= known.resetAt) known.resetAt = window.resetAt;
    } else if (!known || isLatest || window.apiResetAt > known.apiResetAt) {
      const watcherShare = Math.floor(window.remaining / 2);
      const watcherCallsLeft = watcherShare - this.#watcherCallsInFlight;
      this.#window = { seenAt: now, watcherShare, watcherCallsLeft, ...window };
    }

    if (status === 429 && retryAt !== undefined) this.#spentUntil = retryAt;
    else if (window && this.#window?.remaining === 0) this.#spentUntil = this.#window.resetAt;
    else if (isFreshNews) this.#spentUntil = 0;
  }
}

/** A reset can jitter by a second. A window that is itself that short shows by its refill. */
function isSameWindow(known: Window, { apiResetAt, remaining }: Reported): boolean {
  const shift = apiResetAt - known.apiResetAt;
  const isRefilled = shift > 0 && remaining > known.remaining && Date.now() >= known.resetAt;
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
