import type { IncomingHttpHeaders } from "node:http";
import type { Fault } from "../base/fault.ts";

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed, or the reason why it can't be read. The status holds either way. */
  body: Buffer | Fault;
  sentAt: number;
  /** How far the API's clock is ahead of ours. */
  clockLead: number;
  /** When the headers came. */
  receivedAt: number;
}

export interface NoAnswer {
  failure: Error;
  /** False only when no byte of the request can have left this process. */
  wasSent: boolean;
}
