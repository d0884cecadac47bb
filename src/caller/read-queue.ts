import { Cancellation } from "../base/cancellation.ts";
import { type Fault, isFault } from "../base/fault.ts";
import { WaitingLine } from "../base/waiting-line.ts";
import { overloaded } from "../limits/capacity.ts";
import { LIMITS } from "../limits/limits.ts";
import type { Pools } from "../limits/pools.ts";
import { type CallBudget, outOfCalls } from "./call-budget.ts";

/** A read that is sent on the stroke of the reset can still land in the old window. */
const AFTER_RESET_MS = 250;

export interface QueueServices {
  pools: Pools;
  timeoutMs: number;
}

/** Holds back one key's reads until the key has a place in flight, the budget a call, and the process room. */
export class ReadQueue {
  #inFlight = 0;
  #answers = 0;
  #waiting: { early: WaitingLine; late: WaitingLine; unsent: Set<Cancellation> } | undefined;
  #resetTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly key: string,
    private readonly budget: CallBudget,
    private readonly services: QueueServices,
  ) {}

  noteAnswer(): void {
    this.#answers++;
  }

  /** Whether the budget has a call for one of the reads in flight to try again. */
  mayRetry(isEarly: boolean): boolean {
    return !this.budget.holdFor(isEarly, this.#inFlight - 1);
  }

  /** Fails every read that has not been sent. */
  refuseUnsent(fault: Fault): void {
    const waiting = this.#waiting;
    // The lines first, or each read that gives up its place would let the next one through.
    waiting?.early.refuseAll(fault);
    waiting?.late.refuseAll(fault);
    for (const flight of waiting?.unsent ?? []) flight.cancel(fault);
  }

  /** An operation's early reads go ahead of the rest, so that a long scan holds up no small query. */
  async run<Value>(flight: Cancellation, isEarly: boolean, read: () => Promise<Value>): Promise<Value> {
    if (!this.#waiting?.unsent.size && this.#hasPlace() && !this.budget.holdFor(isEarly, this.#inFlight)) {
      this.#inFlight++;
    } else {
      await this.#waitInLine(flight, isEarly);
    }
    const { pools, timeoutMs } = this.services;
    const call = new Cancellation();
    const answersBefore = this.#answers;
    try {
      const room = pools.callsInFlight.claim(this.key, call).add(1, timeoutMs, flight);
      if (room) await this.#whileUnsent(flight, room);
      if (flight.reason) throw flight.reason;
      return await read();
    } catch (error) {
      // A whole deadline has passed with no answer for this key, so those in line would only wait out their own.
      const isSilent = this.#answers === answersBefore;
      if (isSilent && isFault(error, "UPSTREAM_TIMEOUT", "OVERLOADED")) this.refuseUnsent(error);
      throw error;
    } finally {
      call.cancel();
      this.#inFlight--;
      this.#admit();
    }
  }

  #hasPlace(): boolean {
    return this.#inFlight < LIMITS.readsInFlightPerKey;
  }

  #lines() {
    this.#waiting ??= { early: new WaitingLine(), late: new WaitingLine(), unsent: new Set() };
    return this.#waiting;
  }

  #waitInLine(flight: Cancellation, isEarly: boolean): Promise<void> {
    const { early, late, unsent } = this.#lines();
    if (unsent.size >= LIMITS.readsQueuedPerKey) throw overloaded();
    const turn = this.#whileUnsent(flight, (isEarly ? early : late).wait(flight));
    this.#admit();
    return turn;
  }

  async #whileUnsent(flight: Cancellation, wait: Promise<void>): Promise<void> {
    const { unsent } = this.#lines();
    unsent.add(flight);
    try {
      await wait;
    } finally {
      unsent.delete(flight);
      if (unsent.size === 0) clearTimeout(this.#resetTimer);
    }
  }

  #admit(): void {
    if (!this.#waiting) return;
    this.#admitFrom(this.#waiting.early, true);
    this.#admitFrom(this.#waiting.late, false);
  }

  #admitFrom(line: WaitingLine, isEarly: boolean): void {
    while (line.length > 0 && this.#hasPlace()) {
      const hold = this.budget.holdFor(isEarly, this.#inFlight);
      if (!hold) {
        this.#inFlight++;
        line.admitNext();
        continue;
      }
      if (hold.until === undefined) return;
      const waitMs = hold.until - Date.now();
      if (waitMs > this.services.timeoutMs) {
        line.refuseAll(outOfCalls(hold.until, hold.isSpent));
      } else {
        clearTimeout(this.#resetTimer);
        this.#resetTimer = setTimeout(() => this.#admit(), waitMs + AFTER_RESET_MS);
      }
      return;
    }
  }
}
