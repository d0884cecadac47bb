import { monotonicNow, toWallTime } from "../../base/clock.ts";
import type { CallBudget } from "../call-budget.ts";
import { allowedAt, expectsChange, isCounted, type Watch, wantedAt } from "./poll-times.ts";

/** Timers stand still while a laptop sleeps, so the clock is checked this often. */
const LONGEST_TIMER_MS = 10_000;
/** A poll that the budget puts off for longer than this leaves its subscribers stale. */
const TOLERATED_DELAY_MS = 60_000;

/** Starts one key's polls when they are due, on one timer. */
export class PollPacer {
  readonly #watches = new Set<Watch>();
  /** Apart, so that a Run's frequent polls don't keep putting off the next idle one. */
  readonly #lastPollAt = { counted: 0, uncounted: 0 };
  #nextPollAt = Infinity;
  #putOffSince = Infinity;
  #timer: NodeJS.Timeout | undefined;
  #isReviewDue = false;

  constructor(
    private readonly budget: CallBudget,
    readonly shortestMs: number,
  ) {}

  add(watch: Watch): void {
    this.#watches.add(watch);
    this.review();
  }

  delete(watch: Watch): void {
    if (this.#watches.delete(watch)) this.review();
  }

  /** Times are epoch milliseconds. While a poll is in flight, `nextPollAt` is when it began. */
  status() {
    let since = this.#putOffSince <= monotonicNow() ? this.#putOffSince : Infinity;
    for (const { failingSince = Infinity } of this.#watches) since = Math.min(since, failingSince);
    const shown = (time: number) => (time === Infinity ? null : Math.round(toWallTime(time)));
    return { nextPollAt: shown(this.#nextPollAt), failingSince: shown(since) };
  }

  /** To be called whenever a watch or the budget has changed. Changes that come together get one review. */
  review(): void {
    if (this.#isReviewDue) return;
    this.#isReviewDue = true;
    queueMicrotask(() => {
      this.#isReviewDue = false;
      this.#startDuePolls();
    });
  }

  #startDuePolls(): void {
    const now = monotonicNow();
    const budget = this.budget.forPolling();
    const watches = [...this.#watches];
    const busyCalls = callsOf(watches.filter(expectsChange));
    let owedCalls = callsOf(watches.filter(({ isPolling }) => isPolling));
    const plan = (watch: Watch) => {
      const earliest = watch.refreshAt ?? watch.answeredAt + this.shortestMs;
      return Math.max(wantedAt(watch, budget, busyCalls), earliest, watch.notBefore ?? 0);
    };
    const resting = watches.flatMap((watch) => (watch.isPolling ? [] : { watch, at: plan(watch) }));

    let nextAt = Infinity;
    this.#putOffSince = Infinity;
    for (const { watch } of resting.sort((a, b) => a.at - b.at)) {
      // Planned again, since a poll that has just started may have taken this one's turn.
      const at = plan(watch);
      const kind = isCounted(watch, budget) ? "counted" : "uncounted";
      const allowed = budget ? allowedAt(watch, budget, owedCalls, this.#lastPollAt[kind]) : at;
      const dueAt = Math.max(at, allowed, this.budget.spentUntil);
      if (dueAt <= now) {
        this.#lastPollAt[kind] = now;
        owedCalls += watch.callsPerPoll;
        void watch.poll(kind === "counted");
      } else {
        nextAt = Math.min(nextAt, dueAt);
        if (dueAt - at > TOLERATED_DELAY_MS) this.#putOffSince = Math.min(this.#putOffSince, at);
      }
    }

    this.#nextPollAt = owedCalls > 0 ? Math.max(...Object.values(this.#lastPollAt)) : nextAt;
    clearTimeout(this.#timer);
    if (nextAt === Infinity) return;
    // A window's end changes the pace.
    const reviewAt = Math.min(nextAt, budget && !budget.isOver ? budget.endsAt : Infinity);
    this.#timer = setTimeout(() => this.review(), Math.min(Math.ceil(reviewAt - now), LONGEST_TIMER_MS));
  }
}

function callsOf(watches: Watch[]): number {
  return watches.reduce((calls, { callsPerPoll }) => calls + callsPerPoll, 0);
}
