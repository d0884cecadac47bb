import type { Cancellation } from "../../base/cancellation.ts";
import type { Transport } from "../../base/metrics.ts";
import type { Claim } from "../../limits/capacity.ts";
import type { OperationState } from "../../loaders/operation-state.ts";
import type { Splicer } from "../splicer.ts";

/** One operation, as the door that it came by hands it to execution, under `exchange` in the context. */
export interface Exchange {
  requestId: string;
  transport: Transport;
  authorization: unknown;
  /** The door cancels it once the answer has been sent, or the client has gone. */
  cancellation: Cancellation;
  /** Set by the door just before it cancels, if the whole answer went out on a live connection. */
  wasDelivered?: boolean;
  /** False for clients that send an operation again when they reconnect. */
  mayMutate: boolean;
  mayStream: boolean;
  /** Present when nothing but the door's own encoding will see the answer. */
  splicer?: Splicer;
  /**
   * The memory of the answer, or of a stream's current event. Execution claims an estimate before it starts,
   * and the door sets it to the real size once it has encoded the answer.
   */
  answerMemory: Claim;
  /** Set by admission. */
  state?: OperationState;
  operation?: { type: "query" | "mutation" | "subscription"; name: string | undefined };
}
