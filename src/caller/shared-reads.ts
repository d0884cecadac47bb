import { busyTable } from "../base/busy-table.ts";
import { Cancellation } from "../base/cancellation.ts";
import type { Metrics } from "../base/metrics.ts";
import type { QueuedRead, ReadQueue } from "./read-queue.ts";

interface Flight {
  read: QueuedRead;
  result: Promise<unknown>;
  waiters: number;
}

/** Makes the call, once the queue allows it. `isCurrent` turns false once something may have outdated its answer. */
type StartRead<Value> = (read: QueuedRead, isCurrent: () => boolean) => Promise<Value>;

/** One key's reads in flight. Identical ones share a call, whose answer is not cached. */
export class SharedReads {
  #flights = busyTable<Flight>();

  constructor(
    private readonly queue: ReadQueue,
    private readonly metrics: Metrics,
  ) {}

  join<Value>(
    name: string,
    { cancellation: waiter, isEarly }: QueuedRead,
    start: StartRead<Value>,
  ): Promise<Value> {
    if (waiter.reason) return Promise.reject(waiter.reason);
    const existing = this.#flights[name];
    if (existing) this.metrics.callsSaved("shared_read", 1);
    if (existing && isEarly) this.queue.promote(existing.read);
    const flight = existing ?? this.#launch(name, isEarly, start);
    flight.waiters++;
    return new Promise((resolve, reject) => {
      const stopListening = waiter.onCancel((reason) => {
        reject(reason);
        if (--flight.waiters > 0) return;
        this.#forget(name, flight);
        flight.read.cancellation.cancel();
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

  #launch(name: string, isEarly: boolean, start: StartRead<unknown>): Flight {
    const read = { cancellation: new Cancellation(), isEarly };
    const result = this.queue.run(read, () => start(read, () => this.#flights[name] === flight));
    const flight: Flight = { read, result, waiters: 0 };
    const forget = () => this.#forget(name, flight);
    result.then(forget, forget);
    this.#flights[name] = flight;
    return flight;
  }

  #forget(name: string, flight: Flight): void {
    if (this.#flights[name] === flight) delete this.#flights[name];
  }
}
