import type { Cancellation } from "../base/cancellation.ts";
import { overloaded } from "../base/capacity.ts";
import { type Fault, isFault } from "../base/fault.ts";
import { LIMITS } from "../base/limits.ts";
import { WaitingLine } from "../base/waiting-line.ts";

/** Holds one key to its share of reads in flight. */
export class ReadQueue {
  #inFlight = 0;
  #answers = 0;
  #line: WaitingLine | undefined;

  noteAnswer(): void {
    this.#answers++;
  }

  async run<Value>(cancellation: Cancellation, read: () => Promise<Value>): Promise<Value> {
    if (this.#inFlight < LIMITS.readsInFlightPerKey) {
      this.#inFlight++;
    } else {
      this.#line ??= new WaitingLine();
      if (this.#line.length >= LIMITS.readsQueuedPerKey) throw overloaded();
      await this.#line.wait(cancellation);
    }
    const answersBefore = this.#answers;
    try {
      if (cancellation.reason) throw cancellation.reason;
      return await read();
    } catch (error) {
      // A whole deadline has passed with no answer for this key, so those in line would only wait out their own.
      const isSilent = this.#answers === answersBefore;
      if (isSilent && isFault(error, "UPSTREAM_TIMEOUT")) this.#line?.refuseAll(error as Fault);
      throw error;
    } finally {
      // The place passes straight to the next in line, so that a newcomer can't take it.
      if (!this.#line?.admitNext()) this.#inFlight--;
    }
  }
}
