import { Fault } from "./fault.ts";

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** Users read these in docs/limits.md. */
export const LIMITS = {
  requestBytes: 4 * MIB,
  jsonValues: 5_000,
  documentBytes: 128 * KIB,
  documentTokens: 5_000,
  documentDepth: 20,
  expandedSelections: 25_000,
  operationCalls: 250,
  answerBytes: 16_000_000,
  watchedRunsPerKey: 100,
  apiAnswerBytes: 16 * MIB,
  readsInFlightPerKey: 16,
  readsQueuedPerKey: 2_000,
  callsInFlight: 2_048,
  bytesInFlight: 256 * MIB,
  stalledClientMs: 30_000,
  littleCalls: 4,
  littleBytes: 2 * MIB,
  littleStreams: 16,
} as const;

/** The limits that take too much to reach in a test, which may pass smaller ones. */
export type Bounds = Record<"callsInFlight" | "bytesInFlight" | "stalledClientMs", number>;

export function limitExceeded(message: string, httpStatus?: number): Fault {
  return new Fault("LIMIT_EXCEEDED", message, { httpStatus });
}
