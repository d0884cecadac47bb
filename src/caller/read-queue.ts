import { Cancellation } from "../base/cancellation.ts";
import { type Fault, isFault } from "../base/fault.ts";
import { type Capacity, overloaded } from "../limits/capacity.ts";
import { KIB, LIMITS } from "../limits/limits.ts";
import type { Pools } from "../limits/pools.ts";
import { type CallBudget, outOfCalls } from "./call-budget.ts";

/** A read that is sent exactly at the reset can still be counted in the old window. */
const AFTER_RESET_MS = 250;

/** A read's claim on `socketBytes`. It is small enough that only paused answers can fill that pool. */
const BYTES_PER_READ = 6 * KIB;

export interface QueueServices {
  pools: Pools;
  timeoutMs: number;
}

export interface QueuedRead {
  /** The queue refuses a read by cancelling it. */
  cancellation: Cancellation;
  /** An operation's first reads go ahead of the rest, so that a long scan holds up no small query. */
  isEarly: boolean;
}

/** Waiting reads in order of arrival, each with the function that lets it go on. */
type Line = Map<QueuedRead, () => void>;

/** Holds back one key's reads until its limit on reads in flight, its call budget and the shared pools allow them. */
export class ReadQueue {
  #inFlight = 0;
  #answers = 0;
  #lines: { early: Line; late: Line } | undefined;
  /** Those in the lines, and those that have left them and wait for a shared pool. */
  #unsent: Set<QueuedRead> | undefined;
  #resetTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly key: string,
    private readonly budget: CallBudget,
    private readonly services: QueueServices,
  ) {}

  noteAnswer(): void {
    this.#answers++;
  }

  /** Whether the budget has a call for a read in flight to try again. */
  mayRetry({ isEarly }: QueuedRead): boolean {
    return !this.budget.holdFor(isEarly, this.#inFlight - 1);
  }

  /** Fails every read that has not been sent. */
  refuseUnsent(fault: Fault): void {
    for (const read of this.#unsent ?? []) read.cancellation.cancel(fault);
  }

  /** Makes a read early, because a small query now waits for it too. */
  promote(read: QueuedRead): void {
    read.isEarly = true;
    const proceed = this.#lines?.late.get(read);
    if (!proceed) return;
    this.#lines?.late.delete(read);
    this.#lines?.early.set(read, proceed);
    this.#admit();
  }

  async run<Value>(read: QueuedRead, send: () => Promise<Value>): Promise<Value> {
    if (!this.#unsent?.size && this.#hasFreeSlot() && !this.budget.holdFor(read.isEarly, this.#inFlight)) {
      this.#inFlight++;
    } else {
      await this.#waitInLine(read);
    }
    const call = new Cancellation();
    const answersBefore = this.#answers;
    try {
      const waiting = this.#claimPools(read, call);
      if (waiting) await this.#whileUnsent(read, waiting);
      if (read.cancellation.reason) throw read.cancellation.reason;
      return await send();
    } catch (error) {
      // A whole deadline has passed with no answer for this key, so the waiting reads would only time out too.
      const isSilent = this.#answers === answersBefore;
      if (isSilent && isFault(error, "UPSTREAM_TIMEOUT", "OVERLOADED")) this.refuseUnsent(error);
      throw error;
    } finally {
      call.cancel();
      this.#inFlight--;
      this.#admit();
    }
  }

  /** Returns a promise if the read must wait. The claims last until `call` is cancelled. */
  #claimPools(read: QueuedRead, call: Cancellation): Promise<void> | undefined {
    const { pools, timeoutMs } = this.services;
    const claim = (pool: Capacity, amount: number) =>
      pool.claim(this.key, call).add(amount, timeoutMs, read.cancellation);
    const claimCall = () => claim(pools.callsInFlight, 1);
    // A key may always have two reads out, so that other keys' backlog of answers holds up no small query.
    if (this.#inFlight <= LIMITS.earlyReads) return claimCall();
    return claim(pools.socketBytes, BYTES_PER_READ)?.then(claimCall) ?? claimCall();
  }

  #hasFreeSlot(): boolean {
    return this.#inFlight < LIMITS.readsInFlightPerKey;
  }

  #waitInLine(read: QueuedRead): Promise<void> {
    if ((this.#unsent?.size ?? 0) >= LIMITS.readsQueuedPerKey) throw overloaded();
    this.#lines ??= { early: new Map(), late: new Map() };
    const { early, late } = this.#lines;
    const turn = new Promise<void>((resolve, reject) => {
      (read.isEarly ? early : late).set(read, resolve);
      read.cancellation.onCancel((reason) => {
        if (early.delete(read) || late.delete(read)) reject(reason);
      });
    });
    const waiting = this.#whileUnsent(read, turn);
    this.#admit();
    return waiting;
  }

  async #whileUnsent(read: QueuedRead, wait: Promise<void>): Promise<void> {
    this.#unsent ??= new Set();
    this.#unsent.add(read);
    try {
      await wait;
    } finally {
      this.#unsent.delete(read);
      if (this.#unsent.size === 0) clearTimeout(this.#resetTimer);
    }
  }

  #admit(): void {
    if (!this.#lines) return;
    this.#admitFrom(this.#lines.early);
    this.#admitFrom(this.#lines.late);
  }

  #admitFrom(line: Line): void {
    for (const [read, proceed] of line) {
      if (!this.#hasFreeSlot()) return;
      const hold = this.budget.holdFor(read.isEarly, this.#inFlight);
      if (!hold) {
        this.#inFlight++;
        line.delete(read);
        proceed();
        continue;
      }
      if (hold.until === undefined) return;
      const waitMs = hold.until - Date.now();
      if (waitMs > this.services.timeoutMs) {
        const fault = outOfCalls(hold.until, hold.isSpent);
        for (const { cancellation } of line.keys()) cancellation.cancel(fault);
      } else {
        clearTimeout(this.#resetTimer);
        this.#resetTimer = setTimeout(() => this.#admit(), waitMs + AFTER_RESET_MS);
      }
      return;
    }
  }
}
