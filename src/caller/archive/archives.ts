import type { Logger } from "pino";
import { LIMITS } from "../../limits/limits.ts";
import { Archive } from "./archive.ts";
import { Cache } from "./cache.ts";
import { Disk } from "./disk.ts";
import { KeyFolder } from "./key-folder.ts";
import { RunIndex } from "./run-index.ts";

export interface StorageOptions {
  /** CACHE_MAX_MB, in bytes. */
  maxBytes: number;
  /** CACHE_DIR, if there is one. */
  folder?: string;
  /** SAIR_API_URL without a trailing slash. Files are of no use for another API. */
  apiAddress: string;
  log: Logger;
}

/** Every key's archive, under one bound on memory and one on disk. */
export class Archives {
  readonly #maxBytes: number;
  /** By the key's digest, least recently used first. */
  readonly #indexes = new Map<string, RunIndex>();
  #indexBytes = 0;
  readonly #cache: Cache;
  readonly #disk: Disk | undefined;

  constructor({ maxBytes, folder, apiAddress, log }: StorageOptions) {
    this.#maxBytes = maxBytes;
    this.#cache = new Cache(maxBytes);
    if (folder) this.#disk = new Disk({ root: folder, maxBytes: LIMITS.diskBytes, apiAddress, log });
  }

  /** `owner` is the key's digest. The result holds the key, so it must not outlive the key's operations. */
  open(owner: string, key: string): Archive {
    const disk = this.#disk;
    let folder: KeyFolder | undefined;
    if (this.#indexes.has(owner)) this.#change(owner, () => {});
    return new Archive({
      cache: this.#cache.of(owner),
      index: () => this.#indexes.get(owner),
      changeIndex: (change) => this.#change(owner, change),
      deleteIndex: () => this.#take(owner),
      // On first use: most queries need no file, and so need not derive its secrets.
      folder() {
        folder ??= disk && new KeyFolder(disk, key);
        return folder;
      },
      written: async () => disk?.written(),
    });
  }

  /** Resolves once everything so far has been written. */
  async flush(): Promise<void> {
    await this.#disk?.close();
  }

  #take(owner: string): RunIndex | undefined {
    const index = this.#indexes.get(owner);
    this.#indexes.delete(owner);
    this.#indexBytes -= index?.bytes ?? 0;
    return index;
  }

  /** Makes the change, and then space for it: first from the cache, and then from whole archives. */
  #change<Result>(owner: string, change: (index: RunIndex) => Result): Result {
    const index = this.#take(owner) ?? new RunIndex();
    const result = change(index);
    if (index.bytes <= this.#maxBytes) {
      this.#indexes.set(owner, index);
      this.#indexBytes += index.bytes;
    }
    for (const leastRecent of this.#indexes.keys()) {
      if (this.#indexBytes <= this.#maxBytes) break;
      this.#take(leastRecent);
    }
    this.#cache.leaveFree(this.#indexBytes, owner);
    return result;
  }
}
