import { randomUUID } from "node:crypto";

/** Carries JSON that is already encoded into one answer, so that a solver is never decoded and re-encoded. */
export class Splicer {
  // Random for each answer and never sent, so no text of a caller's or the API's can pose as a stand-in.
  #marker = "";
  readonly #values: Buffer[] = [];

  /** A string to put in the answer where `json` belongs. */
  standIn(json: Buffer): string {
    this.#marker ||= randomUUID();
    return `${this.#marker}${this.#values.push(json) - 1}`;
  }

  /** The answer as JSON, in pieces to be written one after another. */
  encode(answer: unknown): (string | Buffer)[] {
    const text = JSON.stringify(answer);
    if (this.#values.length === 0) return [text];
    return text
      .split(new RegExp(`"${this.#marker}(\\d+)"`))
      .map((piece, index) =>
        index % 2 === 0 ? Buffer.from(piece) : (this.#values[Number(piece)] as Buffer),
      );
  }
}
