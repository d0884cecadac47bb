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

  join<Value>(name: string, waiter: Cancellation, start: StartRead<Value>): Promise<Value> {
    if (waiter.reason) return Promise.reject(waiter.reason);
    const existing = this.#flights[name];
    if (existing) this.metrics.callsSaved("shared_read", 1);
    const flight = existing ?? this.#launch(name, start);
    flight.waiters++;
    return new Promise((resolve, reject) => {
      const stopListening = waiter.onCancel((reason) => {
        reject(reason);
        if (--flight.waiters > 0) return;
        this.#forget(name, flight);
        flight.cancellation.cancel();
      });
      const leaving =
        <Outcome>(deliver: (outcome: Outcome) => void) =>
        (outcome: Outcome) => {
          stopListening();
          deliver(outcome);
        };
      // A name stands for one resource, so every read of it has the same type.
      (flight.result as Promise<Value>).then(leaving(resolve), leaving(reject));
    });
  }

  /** Calls in flight go on for those already waiting, but no later read joins them. */
  outdateAll(): void {
    this.#flights = busyTable();
  }

  #launch(name: string, start: StartRead<unknown>): Flight {
    const cancellation = new Cancellation();
    const result = start(cancellation, () => this.#flights[name] === flight);
    const flight: Flight = { result, cancellation, waiters: 0 };
    const forget = () => this.#forget(name, flight);
    result.then(forget, forget);
    this.#flights[name] = flight;
    return flight;
  }

  #forget(name: string, flight: Flight): void {
    if (this.#flights[name] === flight) delete this.#flights[name];
  }
}
