import type { CallBudget } from "../call-budget.ts";
import { allowedAt, type Crowd, wantedAt } from "./poll-times.ts";
import type { Watcher } from "./watcher.ts";

/** Also keeps a far reset within what a timer can hold. */
const LONGEST_TIMER_MS = 60_000;

/** Starts one key's polls when they are due, on one timer. */
export class PollPacer {
  /** When a poll is next due, or when the one in flight began. */
  nextPollAt: number | null = null;
  #lastPollAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #isReviewDue = false;

  constructor(
    private readonly watchers: ReadonlyMap<string, Watcher<unknown>>,
    private readonly budget: CallBudget,
    private readonly shortestMs: number,
  ) {}

  /** To be called whenever a watcher or the budget has changed. Changes that come together get one review. */
  review(): void {
    if (this.#isReviewDue) return;
    this.#isReviewDue = true;
    queueMicrotask(() => {
      this.#isReviewDue = false;
      this.#startDuePolls();
    });
  }

  #startDuePolls(): void {
    clearTimeout(this.#timer);
    const started = [...this.watchers.values()].filter(({ hasStarted }) => hasStarted);
    const crowd = this.#crowdOf(started);
    const resting = started
      .filter(({ isPolling }) => !isPolling)
      .map((watcher) => ({
        watcher,
        at: Math.max(wantedAt(watcher, crowd, this.shortestMs), watcher.notBefore),
      }))
      .sort((a, b) => Number(b.watcher.expectsChange) - Number(a.watcher.expectsChange) || a.at - b.at);

    const now = Date.now();
    let nextAt = Infinity;
    for (const { watcher, at } of resting) {
      const dueAt = Math.max(at, allowedAt(watcher, crowd));
      if (dueAt > now) {
        nextAt = Math.min(nextAt, dueAt);
        continue;
      }
      this.#lastPollAt = crowd.lastPollAt = now;
      crowd.owedCalls += watcher.callsPerPoll;
      void watcher.poll();
    }
    if (nextAt < Infinity)
      this.#timer = setTimeout(() => this.review(), Math.min(nextAt - now, LONGEST_TIMER_MS));
    const isPolling = started.some((watcher) => watcher.isPolling);
    this.nextPollAt = isPolling ? this.#lastPollAt : nextAt < Infinity ? Math.round(nextAt) : null;
  }

  #crowdOf(watchers: Watcher<unknown>[]): Crowd {
    // With the budget spent a poll costs nothing, and its failure is how subscribers come to hear of it.
    const window = this.budget.isSpent ? undefined : this.budget.window;
    const crowd = { window, activeCalls: 0, owedCalls: 0, lastPollAt: this.#lastPollAt };
    for (const { expectsChange, isPolling, callsPerPoll } of watchers) {
      if (expectsChange) crowd.activeCalls += callsPerPoll;
      if (isPolling) crowd.owedCalls += callsPerPoll;
    }
    return crowd;
  }
}
