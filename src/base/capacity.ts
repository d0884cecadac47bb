import type { Cancellation } from "./cancellation.ts";
import { Fault } from "./fault.ts";

/** A process-wide bound on one thing in flight: API calls, or bytes. */
export class Capacity {
  #used = 0;

  constructor(private readonly max: number) {}

  tryTake(amount: number): boolean {
    if (this.#used + amount > this.max) return false;
    this.#used += amount;
    return true;
  }

  take(amount: number): void {
    if (!this.tryTake(amount)) throw overloaded();
  }

  takeUntil(cancellation: Cancellation, amount: number): void {
    this.take(amount);
    cancellation.onCancel(() => this.release(amount));
  }

  release(amount: number): void {
    this.#used -= amount;
  }
}

export function overloaded(): Fault {
  return new Fault(
    "OVERLOADED",
    "The gateway has too much in flight. Nothing was changed: try again shortly.",
    {
      httpStatus: 503,
    },
  );
}
