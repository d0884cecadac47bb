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
} as const;

export function limitExceeded(message: string, httpStatus?: number): Fault {
  return new Fault("LIMIT_EXCEEDED", message, { httpStatus });
}
