import type { Cancellation } from "../base/cancellation.ts";
import { Fault } from "../base/fault.ts";

/** All requests without a key count as one holder. */
export const NO_KEY = "";

interface Waiter {
  holder: string;
  amount: number;
  admit(): void;
}

/**
 * A bound on something that all keys share: calls, bytes or streams. Its last quarter is open only to a
 * holder that would then have at most `little`, and whoever holds least goes first. With `most`, a holder that
 * has more than a little can't add past that.
 */
export class Capacity {
  #used = 0;
  readonly #held = new Map<string, number>();
  readonly #waiters = new Set<Waiter>();

  constructor(
    private readonly max: number,
    private readonly little: number,
    private readonly most = max,
  ) {}

  /** An empty claim, which is given back when `until` is cancelled. */
  claim(holder: string, until: Cancellation): Claim {
    return new Claim(this, holder, until);
  }

  fits(holder: string, amount: number): boolean {
    const held = this.heldBy(holder);
    if (held + amount <= this.little) return this.#used + amount <= this.max;
    if (this.#isOverItsShare(held, amount)) return false;
    for (const waiter of this.#waiters) {
      const theirs = this.heldBy(waiter.holder);
      if (theirs <= held && !this.#isOverItsShare(theirs, waiter.amount)) return false;
    }
    return this.#fitsOpenPart(amount);
  }

  /** Counts `amount` whether or not there is room. A negative one gives back. */
  count(holder: string, amount: number): void {
    const held = this.heldBy(holder) + amount;
    this.#used += amount;
    if (held > 0) this.#held.set(holder, held);
    else this.#held.delete(holder);
    if (amount < 0) this.#admitWaiters();
  }

  /** Calls `admit`, which must count the amount, once there is room. Returns a function that gives up. */
  enqueue(waiter: Waiter): () => void {
    this.#waiters.add(waiter);
    return () => this.#waiters.delete(waiter) && this.#admitWaiters();
  }

  heldBy(holder: string): number {
    return this.#held.get(holder) ?? 0;
  }

  #isOverItsShare(held: number, amount: number): boolean {
    return held > this.little && held + amount > this.most;
  }

  #fitsOpenPart(amount: number): boolean {
    return this.#used + amount <= this.max * 0.75;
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
      if (held + waiter.amount <= this.little && this.#used + waiter.amount <= this.max) return waiter;
      if (held < leastHeld && !this.#isOverItsShare(held, waiter.amount)) [least, leastHeld] = [waiter, held];
    }
    return least && this.#fitsOpenPart(least.amount) ? least : undefined;
  }
}

/** What one request, call or stream holds of a capacity. */
export class Claim {
  #amount = 0;

  constructor(
    private readonly capacity: Capacity,
    private readonly holder: string,
    private readonly until: Cancellation,
  ) {
    until.onCancel(() => this.set(0));
  }

  tryAdd(amount: number): boolean {
    const fits = this.capacity.fits(this.holder, amount);
    if (fits) this.set(this.#amount + amount);
    return fits;
  }

  /** Undefined if there was room. Otherwise it waits, and fails with OVERLOADED after `patienceMs`. */
  add(amount: number, patienceMs?: number, waiting = this.until): Promise<void> | undefined {
    if (this.tryAdd(amount)) return undefined;
    return new Promise((resolve, reject) => {
      const wait = waiting.child();
      const timer =
        patienceMs === undefined ? undefined : setTimeout(() => wait.cancel(overloaded()), patienceMs);
      const giveUp = this.capacity.enqueue({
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

  /** For what is held already, such as an encoded answer: it counts whether or not there is room. */
  set(amount: number): void {
    const change = (this.until.reason ? 0 : amount) - this.#amount;
    this.#amount += change;
    if (change !== 0) this.capacity.count(this.holder, change);
  }
}

export function overloaded(): Fault {
  const message = "The gateway has too much in flight. Nothing was changed: try again shortly.";
  return new Fault("OVERLOADED", message, { httpStatus: 503 });
}
