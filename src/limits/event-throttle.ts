import type { Cancellation } from "../base/cancellation.ts";
import { WaitingLine } from "../base/waiting-line.ts";

const PER_TURN = 32;

/** Lets 32 events through in each turn of the event loop, so that a large fan-out doesn't hold up other work. */
export class EventThrottle {
  readonly #line = new WaitingLine();
  #passed = 0;

  pass(cancellation: Cancellation): Promise<void> | undefined {
    if (this.#passed >= PER_TURN) return this.#line.wait(cancellation);
    if (this.#passed++ === 0) setImmediate(this.#nextTurn);
    return undefined;
  }

  readonly #nextTurn = () => {
    this.#passed = 0;
    while (this.#passed < PER_TURN && this.#line.admitNext()) this.#passed++;
    if (this.#passed > 0) setImmediate(this.#nextTurn);
  };
}
