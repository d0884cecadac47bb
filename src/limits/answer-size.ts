import type { ExecutionResult } from "graphql";
import { LIMITS, limitExceeded } from "./limits.ts";

/** JSON writes a control character as `\u0001`. */
const MOST_BYTES_PER_CHARACTER = 6;
const SCALAR_BYTES = 4;

const roughBytes = (text: string) => text.length + 2;
const exactBytes = (text: string) => Buffer.byteLength(JSON.stringify(text));

/** The size of `value` as JSON. It stops counting once that is over `limit`. */
function jsonBytes(value: unknown, bytesOf: (text: string) => number, limit: number): number {
  if (typeof value === "string") return bytesOf(value);
  if (typeof value !== "object" || value === null) return SCALAR_BYTES;
  // A custom scalar may give a Date or the like.
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === "function") return jsonBytes(toJSON.call(value), bytesOf, limit);
  let bytes = 1;
  if (Array.isArray(value)) {
    for (const item of value) {
      bytes += 1 + jsonBytes(item, bytesOf, limit - bytes);
      if (bytes > limit) break;
    }
  } else {
    for (const name in value) {
      bytes += name.length + 4 + jsonBytes((value as Record<string, unknown>)[name], bytesOf, limit - bytes);
      if (bytes > limit) break;
    }
  }
  return bytes;
}

/**
 * The estimate can't know how long the API's strings are. A result shares one string among all its aliases, so it
 * is small in memory until it is encoded, and that is the moment to refuse one that would take 400 MB.
 */
export function assertAnswerFits({ data }: ExecutionResult, splicedBytes = 0): void {
  const limit = LIMITS.encodedAnswerBytes - splicedBytes;
  const surelyFits = limit / MOST_BYTES_PER_CHARACTER;
  if (jsonBytes(data, roughBytes, surelyFits) <= surelyFits || jsonBytes(data, exactBytes, limit) <= limit)
    return;
  throw limitExceeded(
    `An encoded answer may be ${LIMITS.encodedAnswerBytes / 1e6} MB, and this one is larger. The operation ran, ` +
      "but its answer was not sent. Select fewer long fields, such as `record`, `errorSnippet` and `solverCode`.",
  );
}
