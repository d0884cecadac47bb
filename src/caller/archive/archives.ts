import type { Logger } from "pino";
import { LIMITS } from "../../limits/limits.ts";
import { Archive } from "./archive.ts";
import { Disk } from "./disk.ts";
import { Memory } from "./memory.ts";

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
  readonly #memory: Memory;
  readonly #disk: Disk | undefined;

  constructor({ maxBytes, folder, apiAddress, log }: StorageOptions) {
    this.#memory = new Memory(maxBytes);
    if (folder) this.#disk = new Disk({ root: folder, maxBytes: LIMITS.diskBytes, apiAddress, log });
  }

  /** `owner` is the key's digest. The result holds the key, so it must not outlive the key's operations. */
  open(owner: string, key: string): Archive {
    return new Archive(this.#memory.of(owner), this.#disk?.of(key));
  }

  /** Resolves once everything so far has been written. */
  async flush(): Promise<void> {
    await this.#disk?.flush();
  }
}
