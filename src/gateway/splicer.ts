import { randomUUID } from "node:crypto";
import { KIB } from "../limits/limits.ts";

/** A shorter list is cheaper to encode again than to splice. */
const MIN_SPLICED_ITEMS = 16;
const MAX_JOINED_BYTES = 16 * KIB;

/** Carries JSON that is already encoded into an exchange's next answer, past the executor and JSON.stringify. */
export class Splicer {
  // Random for each exchange and never sent, so no text of a caller's or the API's can pose as a stand-in.
  #marker = "";
  readonly #values: Buffer[] = [];
  #lists: Map<readonly string[], string[]> | undefined;

  /** A string to put in the answer where `json` belongs. */
  standIn(json: Buffer): string {
    this.#marker ||= randomUUID();
    return `${this.#marker}${this.#values.push(json) - 1}`;
  }

  /** A list to put in the answer where `list` belongs. However often it recurs, it is encoded once. */
  standInForList(list: string[]): string[] {
    if (list.length < MIN_SPLICED_ITEMS) return list;
    this.#lists ??= new Map();
    const standIn = this.#lists.get(list) ?? [this.standIn(Buffer.from(JSON.stringify(list).slice(1, -1)))];
    this.#lists.set(list, standIn);
    return standIn;
  }

  /** The answer as JSON between `before` and `after`, in pieces to be written in turn. It empties the splicer. */
  encode(answer: unknown, before = "", after = ""): Buffer[] {
    const values = this.#values.splice(0);
    this.#lists = undefined;
    const text = before + JSON.stringify(answer) + after;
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

export function sizeOf(pieces: readonly Buffer[]): number {
  return pieces.reduce((size, piece) => size + piece.length, 0);
}
