import type { Cancellation } from "../base/cancellation.ts";
import type { Metrics } from "../base/metrics.ts";
import type { Caller } from "../caller/caller.ts";
import type { OperationCost } from "../limits/operation-cost.ts";

/** What loaders know of the operation that they serve. */
export interface Operation {
  /** Throws UNAUTHENTICATED without a usable key, so that only fields that call the API need one. */
  caller(): Caller;
  cancellation: Cancellation;
  /** Whether it is a subscription, whose calls come out of the watchers' half of the budget. */
  isWatcher: boolean;
  cost: OperationCost;
  metrics: Metrics;
  /** Calls the listener if the whole answer, with data, goes out on a live connection. */
  onDelivered(listener: () => void): void;
}
