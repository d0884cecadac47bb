import type { DocumentNode } from "graphql";
import type { Cancellation } from "../base/cancellation.ts";
import { Capacity, NO_KEY, overloaded } from "./capacity.ts";
import { parsedBytes } from "./document-cache.ts";
import { LIMITS } from "./limits.ts";

/**
 * Counts the documents that operations keep alive whatever the cache does, each once however many share it.
 * One that doesn't fit is refused at once: it has been parsed, so waiting would hold it all the same.
 */
export class HeldDocuments {
  readonly #room = new Capacity(LIMITS.heldDocumentBytes, LIMITS.smallCallerDocumentBytes);
  readonly #held = new WeakMap<DocumentNode, { operations: number; payer: string }>();

  hold(key: string, document: DocumentNode, until: Cancellation): void {
    const held = this.#held.get(document) ?? { operations: 0, payer: key };
    const bytes = parsedBytes(document);
    if (held.operations === 0) {
      if (!this.#room.fits(key, bytes)) throw overloaded();
      held.payer = key;
      this.#room.count(key, bytes);
      this.#held.set(document, held);
    }
    held.operations++;
    until.onCancel(() => {
      if (--held.operations > 0) return;
      this.#room.count(held.payer, -bytes);
      // The document stays in the cache, and a key must not.
      held.payer = NO_KEY;
    });
  }
}
