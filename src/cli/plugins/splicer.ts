import { randomUUID } from "node:crypto";
import type { Encoder } from "../../gateway/request-state.ts";
import { KIB } from "../../limits/limits.ts";

/** A shorter list is cheaper to encode again than to splice. */
const MIN_SPLICED_ITEMS = 16;
const MAX_JOINED_BYTES = 16 * KIB;

/** Hands out placeholders for JSON that is already encoded, and puts that JSON in their place in the next answer. */
export class Splicer implements Encoder {
  addedBytes = 0;
  // Random for each operation and never sent, so no text from a caller or the API can pass for a placeholder.
  #marker = "";
  readonly #values: Buffer[] = [];
  #lists: Map<readonly string[], { placeholder: string[]; bytes: number }> | undefined;

  /** A string to put in the answer where `json` belongs. */
  placeholder(json: Buffer): string {
    this.#marker ||= randomUUID();
    this.addedBytes += json.length;
    return `${this.#marker}${this.#values.push(json) - 1}`;
  }

  /** A list to put in the answer where `list` belongs. However often it recurs, it is encoded once. */
  listPlaceholder(list: string[]): string[] {
    if (list.length < MIN_SPLICED_ITEMS) return list;
    this.#lists ??= new Map();
    const known = this.#lists.get(list);
    if (known) {
      this.addedBytes += known.bytes;
      return known.placeholder;
    }
    const items = Buffer.from(JSON.stringify(list).slice(1, -1));
    const placeholder = [this.placeholder(items)];
    this.#lists.set(list, { placeholder, bytes: items.length });
    return placeholder;
  }

  /** The answer's bytes, in pieces to be written in turn. It empties the splicer. */
  encode(text: string): Buffer[] {
    const values = this.#values.splice(0);
    this.#lists = undefined;
    this.addedBytes = 0;
    if (values.length === 0) return [Buffer.from(text)];
    const [head = "", ...rest] = text.split(`"${this.#marker}`);
    const pieces: Buffer[] = [Buffer.from(head)];
    for (const piece of rest) {
      pieces.push(
        values[Number.parseInt(piece, 10)] as Buffer,
        Buffer.from(piece.slice(piece.indexOf('"') + 1)),
      );
    }
    return withSmallOnesJoined(pieces);
  }
}

/** Each piece costs a write, and WebSocket clients limit their number. Large ones are never copied. */
function withSmallOnesJoined(pieces: Buffer[]): Buffer[] {
  const runs: Buffer[][] = [[]];
  for (const piece of pieces) {
    if (piece.length > MAX_JOINED_BYTES) runs.push([piece], []);
    else runs.at(-1)?.push(piece);
  }
  return runs.flatMap((run) => (run.length > 1 ? [Buffer.concat(run)] : run));
}
