import { busyTable } from "../base/busy-table.ts";
import { Cancellation } from "../base/cancellation.ts";
import type { Metrics } from "../base/metrics.ts";

interface Flight {
  result: Promise<unknown>;
  cancellation: Cancellation;
  waiters: number;
}

/** Runs the read. `isCurrent` turns false once something may have outdated its answer. */
type StartRead<Value> = (cancellation: Cancellation, isCurrent: () => boolean) => Promise<Value>;

/** One key's reads in flight. Identical ones share a call; nothing is kept once it ends. */
export class SharedReads {
  #flights = busyTable<Flight>();

  constructor(private readonly metrics: Metrics) {}

  join<Value>(path: string, waiter: Cancellation, start: StartRead<Value>): Promise<Value> {
    if (waiter.reason) return Promise.reject(waiter.reason);
    const existing = this.#flights[path];
    if (existing) this.metrics.callsSaved("shared_read", 1);
    const flight = existing ?? this.#launch(path, start);
    flight.waiters++;
    return new Promise((resolve, reject) => {
      const stopListening = waiter.onCancel((reason) => {
        reject(reason);
        if (--flight.waiters > 0) return;
        this.#forget(path, flight);
        flight.cancellation.cancel();
      });
      const settle =
        <Outcome>(deliver: (outcome: Outcome) => void) =>
        (outcome: Outcome) => {
          stopListening();
          deliver(outcome);
        };
      // A path names one resource, so every read of it has the same type.
      (flight.result as Promise<Value>).then(settle(resolve), settle(reject));
    });
  }

  /** Calls in flight go on for those already waiting, but no later read joins them. */
  outdateAll(): void {
    this.#flights = busyTable();
  }

  #launch(path: string, start: StartRead<unknown>): Flight {
    const cancellation = new Cancellation();
    const result = start(cancellation, () => this.#flights[path] === flight);
    const flight: Flight = { result, cancellation, waiters: 0 };
    const forget = () => this.#forget(path, flight);
    result.then(forget, forget);
    this.#flights[path] = flight;
    return flight;
  }

  #forget(path: string, flight: Flight): void {
    if (this.#flights[path] === flight) delete this.#flights[path];
  }
}
