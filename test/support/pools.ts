import { onTestFinished, vi } from "vitest";
import { Capacity } from "../../src/limits/capacity.ts";

/** Signals from the pools of every gateway in this process, to wait on in place of a sleep. */
export function watchPools() {
  const [enqueue, count] = ["enqueue", "count"].map((method) => vi.spyOn(Capacity.prototype, method));
  onTestFinished(() => [enqueue, count].map((spy) => spy.mockRestore()));
  return {
    /** How many claims have had to wait. */
    waits: () => enqueue.mock.calls.length,
    /** What holders whose names start with `key` hold now, of all pools together. */
    heldBy: (key) =>
      count.mock.calls.reduce((sum, [holder, amount]) => sum + (holder.startsWith(key) ? amount : 0), 0),
  };
}
