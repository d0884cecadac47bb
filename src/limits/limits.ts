import { Fault } from "../base/fault.ts";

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
  idLength: 512,
  cursorLength: 8_192,
  idempotencyKeyLength: 255,
  operationCalls: 250,
  reportRuns: 10_000,
  answerBytes: 16_000_000,
  encodedAnswerBytes: 32_000_000,
  watchedRunsPerKey: 100,
  apiAnswerBytes: 16 * MIB,
  listPages: 100,
  checkCalls: 8,
  creationsPerKey: 1_000,
  creations: 50_000,
  diskBytes: 256 * MIB,
  readsInFlightPerKey: 32,
  readsQueuedPerKey: 2_000,
  retriesPerKey: 8,
  earlyReads: 2,
  reservedCalls: 20,
  idleKeys: 10_000,
  callsInFlight: 2_048,
  bytesInFlight: 96 * MIB,
  bytesPerKey: 24 * MIB,
  arrivingBytes: 16 * MIB,
  socketBytes: 16 * MIB,
  largeAnswersPerTurn: 4,
  eventsPerTurn: 32,
  heldDocumentBytes: 24 * MIB,
  waitingOperations: 2_048,
  waitersBeforeKeyCheck: 4,
  stalledClientMs: 30_000,
  sendingMs: 60_000,
  // These two are fixed in graphql-js.
  fieldComparisons: 500_000,
  fragmentRevisits: 50_000,
  greetingBytes: 8 * KIB,
  queriesPerSocket: 500,
  pipelinedRequests: 32,
  connectionsBesideStreams: 8_192,
  unsentLogBytes: 1 * MIB,
  smallCallerCalls: 4,
  smallCallerBytes: 1 * MIB,
  smallCallerDocumentBytes: 256 * KIB,
  smallCallerStreams: 16,
  smallCallerCreations: 100,
} as const;

/** The limits that take too much to reach in a test, which may pass smaller ones. */
export type Bounds = Record<"callsInFlight" | "bytesInFlight" | "stalledClientMs" | "sendingMs", number>;

export function limitExceeded(message: string, httpStatus?: number): Fault {
  return new Fault("LIMIT_EXCEEDED", message, { httpStatus });
}
