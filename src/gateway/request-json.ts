import { isAscii } from "node:buffer";
import { Fault } from "../base/fault.ts";
import { holdsMoreValuesThan } from "../base/json/bytes.ts";
import { LIMITS, limitExceeded, MIB } from "../limits/limits.ts";

// Fatal, because replacing a bad byte would quietly change a solver.
const utf8 = new TextDecoder("utf-8", { fatal: true });

export function badRequest(message: string, httpStatus = 400): Fault {
  return new Fault("BAD_REQUEST", message, { httpStatus });
}

export function requestTooLarge(): Fault {
  return limitExceeded(`A request may be ${LIMITS.requestBytes / MIB} MiB.`, 413);
}

/** One character such as ◇ makes a whole string take two bytes for each. */
export function decodedBytes(json: Buffer): number {
  return isAscii(json) && !json.includes("\\u") ? json.length : 2 * json.length;
}

export function decode(bytes: Buffer, what: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw badRequest(`${what} is not valid UTF-8.`);
  }
}

export function parseRequestJson(json: Buffer, what: string): unknown {
  // Counted first, because 4 MiB of `[{},{},…]` parses into a hundred times that.
  if (holdsMoreValuesThan(json, LIMITS.jsonValues)) {
    throw limitExceeded(`A request may hold ${LIMITS.jsonValues} JSON values.`, 413);
  }
  const text = decode(json, what);
  try {
    return JSON.parse(text);
  } catch {
    throw badRequest(`${what} is not valid JSON.`);
  }
}
