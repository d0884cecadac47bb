import { Fault } from "./fault.ts";

const NO_LONGER_WANTED = new Fault("CANCELLED", "Nobody is waiting for this any more.");

/**
 * What an AbortController does, for a fraction of its cost: every request makes several, and Node 20
 * spends microseconds on each signal and a stack trace on each abort.
 */
export class Cancellation {
  reason: Error | undefined;
  #listeners: Set<(reason: Error) => void> | undefined;

  cancel(reason: Error = NO_LONGER_WANTED): void {
    if (this.reason) return;
    this.reason = reason;
    const listeners = this.#listeners;
    this.#listeners = undefined;
    for (const listener of listeners ?? []) listener(reason);
  }

  /** Calls the listener at once if already cancelled. Returns a function that stops listening. */
  onCancel(listener: (reason: Error) => void): () => void {
    if (this.reason) {
      listener(this.reason);
    } else {
      this.#listeners ??= new Set();
      this.#listeners.add(listener);
    }
    return () => this.#listeners?.delete(listener);
  }

  /** Makes this cancel when `signal` aborts. */
  followSignal(signal: AbortSignal): void {
    const cancel = () => this.cancel();
    signal.addEventListener("abort", cancel);
    this.onCancel(() => signal.removeEventListener("abort", cancel));
    if (signal.aborted) cancel();
  }

  /** A cancellation that follows this one, and can also be cancelled alone. */
  child(): Cancellation {
    const child = new Cancellation();
    child.onCancel(this.onCancel((reason) => child.cancel(reason)));
    return child;
  }
}

export function sleep(ms: number, cancellation: Cancellation): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      stopListening();
      resolve();
    }, ms);
    const stopListening = cancellation.onCancel((reason) => {
      clearTimeout(timer);
      reject(reason);
    });
  });
}

/** An iterator that is returned when `until` is cancelled. Its source may be a user's, and may throw as it ends. */
export function iterateUntil<Value>(source: AsyncIterable<Value>, until: Cancellation): AsyncIterator<Value> {
  const iterator = source[Symbol.asyncIterator]();
  until.onCancel(() => void Promise.allSettled([(async () => iterator.return?.())()]));
  return iterator;
}
