import type { Cancellation } from "../base/cancellation.ts";
import { WaitingLine } from "../base/waiting-line.ts";

/** So that a flood of connections can't stop the tasks altogether. */
const MOST_SKIPPED_TURNS = 16;

/** Lets a few tasks through in each turn of the event loop, so that a great many don't hold up other work. */
export class TurnThrottle {
  readonly #line = new WaitingLine();
  #passed = 0;
  #skippedTurns = 0;
  #skipsNextTurn = false;

  constructor(private readonly perTurn: number) {}

  pass(cancellation: Cancellation): Promise<void> | undefined {
    if (this.#passed >= this.perTurn) return this.#line.wait(cancellation);
    if (this.#passed++ === 0) setImmediate(this.#nextTurn);
    return undefined;
  }

  /** For when a connection has been accepted, since more may be waiting behind it. */
  skipNextTurn(): void {
    this.#skipsNextTurn = this.#line.length > 0 && this.#skippedTurns < MOST_SKIPPED_TURNS;
  }

  readonly #nextTurn = (): void => {
    if (this.#skipsNextTurn) {
      this.#skipsNextTurn = false;
      this.#skippedTurns++;
      return void setImmediate(this.#nextTurn);
    }
    this.#skippedTurns = 0;
    this.#passed = 0;
    while (this.#passed < this.perTurn && this.#line.admitNext()) this.#passed++;
    if (this.#passed > 0) setImmediate(this.#nextTurn);
  };
}
