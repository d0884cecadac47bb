import type { DocumentNode } from "graphql";
import type { Cancellation } from "../base/cancellation.ts";
import { type Capacity, NO_KEY, overloaded } from "./capacity.ts";
import { parsedBytes } from "./document-cache.ts";

/**
 * A running operation keeps its parsed document alive, even after the cache has dropped it. This counts each such
 * document once. One that doesn't fit is refused at once, since it would use the same memory while it waited.
 */
export class HeldDocuments {
  readonly #held = new WeakMap<DocumentNode, { operations: number; payer: string }>();

  constructor(private readonly pool: Capacity) {}

  hold(key: string, document: DocumentNode, until: Cancellation): void {
    const held = this.#held.get(document) ?? { operations: 0, payer: key };
    const bytes = parsedBytes(document);
    if (held.operations === 0) {
      if (!this.pool.fits(key, bytes)) throw overloaded();
      held.payer = key;
      this.pool.count(key, bytes);
      this.#held.set(document, held);
    }
    held.operations++;
    until.onCancel(() => {
      if (--held.operations > 0) return;
      this.pool.count(held.payer, -bytes);
      // The entry lives as long as the cached document, and must not hold a key that long.
      held.payer = NO_KEY;
    });
  }
}
