import type { RateLimit } from "../api/rate-limit.ts";
import { Fault } from "../base/fault.ts";

/** A spent budget still lets one read through this often, in case we misread the headers. */
const PROBE_INTERVAL_MS = 60_000;
/** Between a reset and the first answer that shows the new window, polls go one at a time. */
const BLIND_POLL_GAP_MS = 1_000;

interface Window {
  resetAt: number;
  remaining: number;
  /** What is left of the half that watchers may spend. */
  watcherShare: number;
}

/** A call that has been counted and not yet answered. */
export interface Spend {
  isForWatcher: boolean;
  answersBefore: number;
}

/** What the API has told us about one key's allowance of calls. It holds numbers only, and never the key. */
export class CallBudget {
  #window: Window | undefined;
  #spentUntil = 0;
  #probeAt = 0;
  #answers = 0;
  #lastPollAt = 0;
  #watcherCallsInFlight = 0;
  /** Watchers' calls since the last poll began, and between the two polls before. */
  #callsOfLastPoll = 0;
  #callsOfPollBefore = 1;

  /** False once all that it knows is out of date. */
  get isWorthKeeping(): boolean {
    return Math.max(this.#window?.resetAt ?? 0, this.#spentUntil) > Date.now();
  }

  assertNotSpent(): void {
    if (this.#spentUntil === 0 || Date.now() >= Math.min(this.#spentUntil, this.#probeAt)) return;
    throw new Fault(
      "RATE_LIMITED",
      `This key has spent its API calls. Try again at ${new Date(this.#spentUntil).toISOString()}.`,
      { retryAt: this.#spentUntil },
    );
  }

  spend(isForWatcher: boolean): Spend {
    this.assertNotSpent();
    this.#probeAt = Date.now() + PROBE_INTERVAL_MS;
    if (isForWatcher) {
      this.#watcherCallsInFlight++;
      this.#callsOfLastPoll++;
      if (this.#window) this.#window.watcherShare--;
    }
    return { isForWatcher, answersBefore: this.#answers };
  }

  /** Ends a spend, with what its answer said, if one came. */
  settle(spend: Spend, answered: { status: number; rateLimit: RateLimit } | undefined): void {
    if (answered) {
      // Answers to calls that overlapped come in any order, so they may only make the picture worse.
      const isLatest = spend.answersBefore === this.#answers++;
      this.#probeAt = Date.now() + PROBE_INTERVAL_MS;
      this.#observe(answered.status, answered.rateLimit, isLatest);
    }
    if (spend.isForWatcher) this.#watcherCallsInFlight--;
  }

  /** How long the key's watchers must wait before their next poll, to spread their share over the window. */
  pollDelayMs(): number {
    const now = Date.now();
    const window = this.#window;
    // With the budget spent a poll costs nothing, and its failure is how subscribers come to hear of it.
    if (!window || now < this.#spentUntil) return 0;
    if (now >= window.resetAt) return this.#lastPollAt + BLIND_POLL_GAP_MS - now;
    const share = Math.max(0, Math.min(window.watcherShare, window.remaining));
    // A poll also costs what its events call. The lesser of two counts leaves out a one-off rush of subscribers.
    const callsPerPoll = Math.max(1, Math.min(this.#callsOfLastPoll, this.#callsOfPollBefore));
    const pollsLeft = Math.floor(share / callsPerPoll);
    return this.#lastPollAt + (window.resetAt - this.#lastPollAt) / (pollsLeft + 1) - now;
  }

  notePoll(): void {
    this.#callsOfPollBefore = this.#callsOfLastPoll;
    this.#callsOfLastPoll = 0;
    this.#lastPollAt = Date.now();
  }

  #observe(status: number, { window, retryAt }: RateLimit, isLatest: boolean): void {
    const known = this.#window;
    if (!window) {
      if (known && Date.now() >= known.resetAt) this.#window = undefined;
    } else if (window.resetAt === known?.resetAt) {
      known.remaining = isLatest ? window.remaining : Math.min(known.remaining, window.remaining);
    } else if (!known || isLatest || window.resetAt > known.resetAt) {
      const { remaining, resetAt } = window;
      this.#window = {
        remaining,
        resetAt,
        watcherShare: Math.floor(remaining / 2) - this.#watcherCallsInFlight,
      };
      // Where the reset slides forward with every answer, polls keep their rhythm and don't start over.
      if (!known || Date.now() >= known.resetAt) this.#lastPollAt = Date.now();
    }

    if (status === 429 && retryAt !== undefined) this.#spentUntil = retryAt;
    else if (window && this.#window?.remaining === 0) this.#spentUntil = this.#window.resetAt;
    else if (isLatest && status < 500 && status !== 429) this.#spentUntil = 0;
  }
}
