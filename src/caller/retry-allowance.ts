import { LIMITS } from "../limits/limits.ts";

/** One key's retries. Each success earns one back, so an API that is down is not called three times as often. */
export class RetryAllowance {
  #left: number = LIMITS.retriesPerKey;

  get isFull(): boolean {
    return this.#left === LIMITS.retriesPerKey;
  }

  tryTake(): boolean {
    if (this.#left === 0) return false;
    this.#left--;
    return true;
  }

  noteSuccess(): void {
    if (!this.isFull) this.#left++;
  }
}
