/**
 * Works on JSON without decoding it. Only `isStringLiteral` validates. On malformed input the others' answers
 * are meaningless but arrive in linear time, and every byte that is used is validated before it is.
 */
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const SPACE = 0x20;

/** About as many bytes as a loop reads in the time that one native search takes to start. */
const SHORT_RUN = 24;

const SINGLE_LETTER_ESCAPES = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(Buffer.from('"\\/bfnrt').includes(byte)),
);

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
    const stop = Math.min(at + SHORT_RUN, json.length);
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
  // The last container two levels down. In a list of problems it is a proof policy, and the next is the same.
  let innerStart = 0;
  let innerLength = 0;
  while (at < json.length) {
    const byte = json[at++];
    if (byte === QUOTE) {
      at = endOfString(json, at - 1);
      if (depth === 0) return at;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (depth === 2 && isRepeat(json, innerStart, at - 1, innerLength)) at += innerLength - 1;
      else if (depth++ === 2) innerStart = at - 1;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (--depth <= 0) return depth === 0 ? at : at - 1;
      if (depth === 2) innerLength = at - innerStart;
    } else if (byte === COMMA && depth === 0) {
      return at - 1;
    }
  }
  return at;
}

function isRepeat(json: Buffer, earlier: number, start: number, length: number): boolean {
  const end = start + length;
  return (
    length > SHORT_RUN &&
    end <= json.length &&
    json.compare(json, earlier, earlier + length, start, end) === 0
  );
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

/** Whether these bytes are exactly one valid JSON string, at a fifth of what JSON.parse takes to say so. */
export function isStringLiteral(json: Buffer): boolean {
  const words = new DataView(json.buffer, json.byteOffset, json.length);
  const last = json.length - 1;
  let at = 1;
  while (at < last) {
    if (at + 4 <= last) {
      // Four bytes at a time: a subtraction borrows into the top bit of each quote, backslash or control byte.
      const word = words.getInt32(at, true);
      const borrows =
        ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101) | (word - 0x20202020);
      const special = borrows & ~word & 0x80808080;
      if (special === 0) {
        at += 4;
        continue;
      }
      at += (31 - Math.clz32(special & -special)) >> 3;
    }
    const byte = json[at++] as number;
    if (byte === QUOTE || byte < SPACE) return false;
    if (byte !== BACKSLASH) continue;
    if (SINGLE_LETTER_ESCAPES[json[at] as number]) at += 1;
    else if (/^u[\da-fA-F]{4}$/.test(json.toString("latin1", at, at + 5))) at += 5;
    else return false;
  }
  return at === last && json[0] === QUOTE && json[last] === QUOTE && isUtf8(json);
}

/**
 * Parses an array of objects. Those whose member `key` repeats the first one's bytes share one parsed value.
 * A member of that name any deeper may come back as a meaningless string.
 */
export function parseSharingMember(json: Buffer, key: string): unknown {
  const elements = json.subarray(1);
  const first = findMembers(elements, []).get(key);
  if (!first) return JSON.parse(json.toString());
  const shared: unknown = JSON.parse(elements.toString("utf8", first.start, first.end));
  if (typeof shared !== "object") return JSON.parse(json.toString());
  // An object's or an array's bytes can't be the start of a longer value, so each match is a whole value.
  const marker = randomUUID();
  const name = Buffer.from(`"${key}":`);
  const length = first.end - first.start;
  let compact = "";
  let copied = 0;
  for (let at = json.indexOf(name); at !== -1; at = json.indexOf(name, at)) {
    at += name.length;
    if (!isRepeat(json, first.start + 1, at, length)) continue;
    compact += `${json.toString("utf8", copied, at)}"${marker}"`;
    at += length;
    copied = at;
  }
  const parsed = JSON.parse(compact + json.toString("utf8", copied));
  for (const element of parsed) if (element?.[key] === marker) element[key] = shared;
  return parsed;
}
