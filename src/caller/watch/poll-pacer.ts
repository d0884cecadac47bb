import type { Cancellation } from "../../base/cancellation.ts";
import { WaitingLine } from "../../base/waiting-line.ts";
import type { CallBudget } from "../call-budget.ts";

/** Also keeps a far reset within what a timer can hold. */
const LONGEST_TIMER_MS = 60_000;

/** Lets one key's pollers take turns, at the pace that its call budget allows. */
export class PollPacer {
  readonly #line = new WaitingLine();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly budget: CallBudget) {}

  turn(cancellation: Cancellation): Promise<void> {
    const turn = this.#line.wait(cancellation);
    this.review();
    return turn.catch((reason: unknown) => {
      this.review();
      throw reason;
    });
  }

  /** To be called whenever the line or the budget has changed. */
  review(): void {
    clearTimeout(this.#timer);
    while (this.#line.length > 0) {
      const delayMs = this.budget.pollDelayMs();
      if (delayMs > 0) {
        this.#timer = setTimeout(() => this.review(), Math.min(delayMs, LONGEST_TIMER_MS));
        return;
      }
      this.budget.notePoll();
      this.#line.admitNext();
    }
  }
}
