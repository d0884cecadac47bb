import { randomUUID } from "node:crypto";

/** A shorter list is cheaper to encode again than to splice. */
const MIN_SPLICED_ITEMS = 16;

/** Carries JSON that is already encoded into one answer, past the executor and JSON.stringify. */
export class Splicer {
  // Random for each answer and never sent, so no text of a caller's or the API's can pose as a stand-in.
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

  /** The answer as JSON, in pieces to be written one after another. */
  encode(answer: unknown): (string | Buffer)[] {
    const text = JSON.stringify(answer);
    if (this.#values.length === 0) return [text];
    const [head = "", ...rest] = text.split(`"${this.#marker}`);
    const pieces: Buffer[] = [Buffer.from(head)];
    for (const piece of rest) {
      pieces.push(
        this.#values[Number.parseInt(piece, 10)] as Buffer,
        Buffer.from(piece.slice(piece.indexOf('"') + 1)),
      );
    }
    return pieces;
  }
}
