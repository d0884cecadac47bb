import type { Cancellation } from "../../base/cancellation.ts";
import type { Splicer } from "../../base/json/splicer.ts";
import type { Metrics } from "../../base/metrics.ts";
import type { Caller } from "../../caller/caller.ts";
import type { Submission } from "../../caller/create/creations.ts";
import type { Plan } from "../field-cost.ts";

/** What loaders know of the operation that they serve. */
export interface Operation extends Submission {
  /** Throws UNAUTHENTICATED without a usable key, so that only fields that call the API need one. */
  caller(): Caller;
  cancellation: Cancellation;
  /** Whether it is a subscription, whose calls come out of the watchers' half of the budget. */
  isWatcher: boolean;
  plan: Plan;
  metrics: Metrics;
  /** Present where the door can take bytes. */
  splicer: Splicer | undefined;
}
