import { Fault } from "../base/fault.ts";
import { holdsMoreValuesThan } from "../base/json/bytes.ts";
import { LIMITS, limitExceeded, MIB } from "../base/limits.ts";

// Fatal, because replacing a bad byte would quietly change a solver.
const utf8 = new TextDecoder("utf-8", { fatal: true });

export function badRequest(message: string, httpStatus = 400): Fault {
  return new Fault("BAD_REQUEST", message, { httpStatus });
}

export function requestTooLarge(): Fault {
  return limitExceeded(`A request may be ${LIMITS.requestBytes / MIB} MiB.`, 413);
}

/** Counts first, because 4 MiB of `[{},{},…]` parses into a hundred times that. */
export function assertFewValues(json: Buffer): void {
  if (holdsMoreValuesThan(json, LIMITS.jsonValues)) {
    throw limitExceeded(`A request may hold ${LIMITS.jsonValues} JSON values.`, 413);
  }
}

export function parseRequestJson(json: Buffer, what: string): unknown {
  assertFewValues(json);
  try {
    return JSON.parse(utf8.decode(json));
  } catch {
    throw badRequest(`${what} is not valid JSON in UTF-8.`);
  }
}
