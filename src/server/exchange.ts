import type { Cancellation } from "../base/cancellation.ts";
import type { Transport } from "../base/metrics.ts";
import type { Splicer } from "../base/splicer.ts";

/** One operation, as its transport hands it to the pipeline. */
export interface Exchange {
  requestId: string;
  transport: Transport;
  method: "GET" | "POST";
  authorization: unknown;
  /** The transport cancels it once the answer has been sent, or the client has gone. */
  cancellation: Cancellation;
  /** False for clients that send an operation again when they reconnect. */
  mayMutate: boolean;
  mayStream: boolean;
  splicer?: Splicer;
  /** Set by the pipeline once it knows. */
  operation?: { type: "query" | "mutation" | "subscription"; name: string | undefined };
}
