/**
 * Finds values in JSON without decoding it. Nothing here validates: on malformed input the answers are
 * meaningless but arrive in linear time, and JSON.parse still has the last word on every byte that is used.
 */

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const SPACE = 0x20;

/** About as many bytes as a loop reads in the time that one native search takes to start. */
const SHORT_STRING = 24;

export interface Span {
  start: number;
  end: number;
}

function skipSpace(json: Buffer, from: number): number {
  let at = from;
  while (at < json.length && (json[at] as number) <= SPACE) at++;
  return at;
}

function endOfString(json: Buffer, start: number): number {
  let at = start + 1;
  while (at < json.length) {
    const stop = Math.min(at + SHORT_STRING, json.length);
    while (at < stop) {
      const byte = json[at];
      if (byte === QUOTE) return at + 1;
      at += byte === BACKSLASH ? 2 : 1;
    }
    const quote = json.indexOf(QUOTE, at);
    if (quote === -1) break;
    let backslashes = 0;
    while (json[quote - backslashes - 1] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
    at = quote + 1;
  }
  return json.length;
}

function endOfValue(json: Buffer, start: number): number {
  let depth = 0;
  let at = start;
  while (at < json.length) {
    const byte = json[at++];
    if (byte === QUOTE) {
      at = endOfString(json, at - 1);
      if (depth === 0) return at;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      depth++;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (--depth <= 0) return depth === 0 ? at : at - 1;
    } else if (byte === COMMA && depth === 0) {
      return at - 1;
    }
  }
  return at;
}

/** The members of the object at `path`. As in JSON.parse, the last of a repeated key wins. */
export function findMembers(json: Buffer, path: readonly string[]): Map<string, Span> {
  const members = new Map<string, Span>();

  function walk(start: number, depth: number): number {
    members.clear();
    if (json[start] !== OPEN_OBJECT) return endOfValue(json, start);
    let at = skipSpace(json, start + 1);
    while (json[at] === QUOTE) {
      const keyEnd = endOfString(json, at);
      const key: string = JSON.parse(json.toString("utf8", at, keyEnd));
      const valueStart = skipSpace(json, skipSpace(json, keyEnd) + 1);
      const valueEnd = key === path[depth] ? walk(valueStart, depth + 1) : endOfValue(json, valueStart);
      if (depth === path.length) members.set(key, { start: valueStart, end: valueEnd });
      at = skipSpace(json, valueEnd);
      if (json[at] === COMMA) at = skipSpace(json, at + 1);
    }
    return at + 1;
  }

  walk(skipSpace(json, 0), 0);
  return members;
}

/** Counts scalars, arrays and objects, but not keys, and stops as soon as it knows. */
export function holdsMoreValuesThan(json: Buffer, max: number): boolean {
  if (json.length <= max) return false;
  let values = 1;
  let at = 0;
  while (at < json.length && values <= max) {
    const byte = json[at++];
    if (byte === QUOTE) {
      at = endOfString(json, at - 1);
    } else if (byte === COMMA) {
      values++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      const first = json[skipSpace(json, at)];
      if (first !== CLOSE_OBJECT && first !== CLOSE_ARRAY) values++;
    }
  }
  return values > max;
}
