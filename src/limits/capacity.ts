import type { Cancellation } from "../base/cancellation.ts";
import { Fault } from "../base/fault.ts";

/** All requests without a key count as one holder. */
export const NO_KEY = "";

/** The part of a pool that any holder may fill. The rest is the reserve for small holders. */
const OPEN_PART = 0.75;

interface Waiter {
  holder: string;
  amount: number;
  admit(): void;
}

export interface CapacityOptions {
  /** A holder that already has more than a small amount can't add past this. */
  maxPerHolder?: number;
  /**
   * A larger claim counts as this much. Otherwise one that is larger than the open part would wait for ever,
   * and so would everyone in the line behind it.
   */
  largestClaim?: number;
}

/**
 * A pool of something that all keys share: calls, bytes or streams. Two rules keep one key from starving the others.
 * The last quarter is reserved for holders that would then have at most `smallAmount`. And of those that wait,
 * the one that holds least goes first.
 */
export class Capacity {
  readonly largestClaim: number;
  readonly #maxPerHolder: number;
  readonly #held = new Map<string, number>();
  readonly #waiters = new Set<Waiter>();
  #used = 0;

  constructor(
    readonly max: number,
    private readonly smallAmount: number,
    { maxPerHolder = max, largestClaim = Infinity }: CapacityOptions = {},
  ) {
    this.#maxPerHolder = maxPerHolder;
    this.largestClaim = largestClaim;
  }

  get waiterCount(): number {
    return this.#waiters.size;
  }

  /** An empty claim, which is released when `until` is cancelled. */
  claim(holder: string, until: Cancellation): Claim {
    return new Claim(this, holder, until);
  }

  fits(holder: string, amount: number): boolean {
    const held = this.heldBy(holder);
    if (held + amount <= this.smallAmount) return this.#used + amount <= this.max;
    if (this.#isOverItsShare(held, amount)) return false;
    for (const waiter of this.#waiters) {
      const theirs = this.heldBy(waiter.holder);
      if (theirs <= held && !this.#isOverItsShare(theirs, waiter.amount)) return false;
    }
    return this.#fitsOpenPart(amount);
  }

  /** Counts `amount` whether or not it fits. A negative one releases. */
  count(holder: string, amount: number): void {
    const held = this.heldBy(holder) + amount;
    this.#used += amount;
    if (held > 0) this.#held.set(holder, held);
    else this.#held.delete(holder);
    if (amount < 0) this.#admitWaiters();
  }

  /** Calls `admit`, which must count the amount, once it fits. Returns a function that gives up. */
  enqueue(waiter: Waiter): () => void {
    this.#waiters.add(waiter);
    return () => this.#waiters.delete(waiter) && this.#admitWaiters();
  }

  heldBy(holder: string): number {
    return this.#held.get(holder) ?? 0;
  }

  #isOverItsShare(held: number, amount: number): boolean {
    return held > this.smallAmount && held + amount > this.#maxPerHolder;
  }

  #fitsOpenPart(amount: number): boolean {
    return this.#used + amount <= this.max * OPEN_PART;
  }

  #admitWaiters(): void {
    while (this.#waiters.size > 0 && this.#used < this.max) {
      const next = this.#nextWaiter();
      if (!next) return;
      this.#waiters.delete(next);
      next.admit();
    }
  }

  #nextWaiter(): Waiter | undefined {
    let least: Waiter | undefined;
    let leastHeld = Infinity;
    for (const waiter of this.#waiters) {
      const held = this.heldBy(waiter.holder);
      if (held + waiter.amount <= this.smallAmount && this.#used + waiter.amount <= this.max) return waiter;
      if (held < leastHeld && !this.#isOverItsShare(held, waiter.amount)) [least, leastHeld] = [waiter, held];
    }
    return least && this.#fitsOpenPart(least.amount) ? least : undefined;
  }
}

/** What one request, call or stream holds of a pool. */
export class Claim {
  #amount = 0;

  constructor(
    private readonly pool: Capacity,
    private holder: string,
    private readonly until: Cancellation,
  ) {
    until.onCancel(() => this.set(0));
  }

  tryAdd(wanted: number): boolean {
    const amount = Math.min(wanted, this.pool.largestClaim);
    const fits = this.pool.fits(this.holder, amount);
    if (fits) this.set(this.#amount + amount);
    return fits;
  }

  /** Returns undefined if it fits now. Otherwise it waits, and fails with OVERLOADED after `timeoutMs`. */
  add(wanted: number, timeoutMs?: number, waiting = this.until): Promise<void> | undefined {
    if (this.tryAdd(wanted)) return undefined;
    const amount = Math.min(wanted, this.pool.largestClaim);
    return new Promise((resolve, reject) => {
      const wait = waiting.child();
      const timer =
        timeoutMs === undefined ? undefined : setTimeout(() => wait.cancel(overloaded()), timeoutMs);
      const giveUp = this.pool.enqueue({
        holder: this.holder,
        amount,
        admit: () => {
          this.set(this.#amount + amount);
          resolve();
          wait.cancel();
        },
      });
      wait.onCancel((reason) => {
        clearTimeout(timer);
        giveUp();
        reject(reason);
      });
    });
  }

  /** For memory that is in use already, such as an encoded answer. It counts whether or not it fits. */
  set(amount: number): void {
    const change = (this.until.reason ? 0 : amount) - this.#amount;
    this.#amount += change;
    if (change !== 0) this.pool.count(this.holder, change);
  }

  /** For a claim that was made before its key was known. */
  moveTo(holder: string): void {
    const previous = this.holder;
    if (holder === previous) return;
    this.holder = holder;
    this.pool.count(holder, this.#amount);
    this.pool.count(previous, -this.#amount);
  }
}

export function overloaded(): Fault {
  const message = "The gateway has too much in flight. Nothing was changed: try again shortly.";
  return new Fault("OVERLOADED", message, { httpStatus: 503 });
}
