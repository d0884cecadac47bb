import { LRUCache } from "lru-cache";
import { isFinal, type Run } from "../api/run.ts";
import { KIB } from "../base/limits.ts";

const KEEP_MS = 3_600_000;
const ENTRY_OVERHEAD_BYTES = 2 * KIB;

interface Entry {
  owner: string;
  runId: string;
  run: Run;
}

/** One key's finished Runs. It has no way to name another key's. */
export interface Shelf {
  get(runId: string): Run | undefined;
  /** Keeps the Run if it can no longer change. */
  offer(runId: string, run: Run): void;
  drop(runId: string): void;
  dropAll(): void;
}

/** Every key's shelf, under one bound on size. The least recently used Run goes first. */
export class FinishedRuns {
  readonly #shelves = new Map<string, Map<string, Entry>>();
  readonly #entries: LRUCache<Entry, true> | undefined;

  constructor(maxBytes: number) {
    if (maxBytes === 0) return;
    this.#entries = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (_, { run }) => run.sizeBytes + ENTRY_OVERHEAD_BYTES,
      ttl: KEEP_MS,
      ttlAutopurge: true,
      ttlResolution: 0,
      // Wall time, so that an hour with the machine asleep counts too.
      perf: { now: () => Date.now() },
      onInsert: (_, entry) => {
        const shelf = this.#shelves.get(entry.owner) ?? new Map<string, Entry>();
        this.#shelves.set(entry.owner, shelf.set(entry.runId, entry));
      },
      dispose: (_, { owner, runId }) => {
        const shelf = this.#shelves.get(owner);
        shelf?.delete(runId);
        if (shelf?.size === 0) this.#shelves.delete(owner);
      },
    });
  }

  shelfOf(owner: string): Shelf {
    const find = (runId: string) => this.#shelves.get(owner)?.get(runId);
    const drop = (runId: string) => {
      const entry = find(runId);
      if (entry) this.#entries?.delete(entry);
    };
    return {
      get: (runId) => {
        const entry = find(runId);
        if (entry?.run.params.bulk?.isDamaged) drop(runId);
        return entry && this.#entries?.get(entry) && entry.run;
      },
      offer: (runId, run) => {
        drop(runId);
        if (isFinal(run)) this.#entries?.set({ owner, runId, run }, true);
      },
      drop,
      dropAll: () => {
        for (const runId of this.#shelves.get(owner)?.keys() ?? []) drop(runId);
      },
    };
  }

  clear(): void {
    this.#entries?.clear();
  }
}
