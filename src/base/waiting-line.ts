import type { Cancellation } from "./cancellation.ts";

/** First come, first served. A waiter that is cancelled leaves the line. */
export class WaitingLine {
  readonly #waiters = new Set<(refusal?: Error) => void>();

  get length(): number {
    return this.#waiters.size;
  }

  wait(cancellation: Cancellation): Promise<void> {
    if (cancellation.reason) return Promise.reject(cancellation.reason);
    return new Promise((resolve, reject) => {
      const leave = (refusal?: Error) => {
        this.#waiters.delete(leave);
        stopListening();
        if (refusal) reject(refusal);
        else resolve();
      };
      this.#waiters.add(leave);
      const stopListening = cancellation.onCancel(leave);
    });
  }

  /** Returns false when nobody was waiting. */
  admitNext(): boolean {
    const [first] = this.#waiters;
    first?.();
    return first !== undefined;
  }

  refuseAll(refusal: Error): void {
    for (const leave of this.#waiters) leave(refusal);
  }
}
