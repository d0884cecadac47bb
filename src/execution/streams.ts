import type { DocumentNode } from "graphql";
import { Cancellation } from "../base/cancellation.ts";
import { Capacity, overloaded } from "../base/capacity.ts";
import { LIMITS, limitExceeded } from "../base/limits.ts";
import type { Metrics } from "../base/metrics.ts";
import { parsedBytes } from "./document-cache.ts";

/** Counts open subscriptions, and the documents that they keep alive whatever the cache does. */
export class Streams {
  readonly #places: Capacity;
  readonly #documents = new WeakMap<DocumentNode, { streams: number; unused: Cancellation }>();
  #open = 0;

  constructor(
    private readonly max: number,
    private readonly bytesInFlight: Capacity,
    private readonly metrics: Metrics,
  ) {
    this.#places = new Capacity(max, LIMITS.littleStreams);
  }

  open(key: string, document: DocumentNode, life: Cancellation): void {
    if (!this.#places.claim(key, life).tryAdd(1)) {
      throw limitExceeded(
        `This gateway holds ${this.max} open subscriptions (MAX_STREAMS), and has no more for this key.`,
      );
    }
    this.#hold(key, document, life);
    this.metrics.openStreams(++this.#open);
    life.onCancel(() => this.metrics.openStreams(--this.#open));
  }

  /** Thousands of streams may share one document, so it counts once. */
  #hold(key: string, document: DocumentNode, life: Cancellation): void {
    const held = this.#documents.get(document) ?? { streams: 0, unused: new Cancellation() };
    if (held.streams === 0 && !this.bytesInFlight.claim(key, held.unused).tryAdd(parsedBytes(document))) {
      throw overloaded();
    }
    held.streams++;
    this.#documents.set(document, held);
    life.onCancel(() => {
      if (--held.streams > 0) return;
      this.#documents.delete(document);
      held.unused.cancel();
    });
  }
}
