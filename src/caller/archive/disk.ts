import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Logger } from "pino";
import type { ResultRow } from "../../api/lists.ts";
import type { Run } from "../../api/run.ts";
import { heapBytesOf } from "../../base/heap-bytes.ts";
import { KIB, MIB } from "../../limits/limits.ts";
import { KeyCipher } from "../key-cipher.ts";
import { prune } from "./prune.ts";
import { decryptRun, encryptRun, type StoredRun } from "./stored-run.ts";

/** When the disk is slower than the API, writes are dropped rather than held. */
const MAX_UNWRITTEN_BYTES = 16 * MIB;
const PRUNE_EVERY_SHARE = 1 / 16;

/** One key's files. Changes go on in the background, in order, and never fail an operation. */
export interface OwnDisk {
  read(runId: string): Promise<StoredRun | undefined>;
  add(run: Run, problemIds: string[]): void;
  addResults(runId: string, results: ResultRow[]): void;
  delete(runId: string): void;
  clear(): void;
}

/** CACHE_DIR: a folder for each key, and in it a file for each finished Run. */
export class Disk {
  #changes: Promise<void> = Promise.resolve();
  #unwrittenBytes = 0;
  #bytesSincePruning = 0;
  readonly #reportedCodes = new Set<string | undefined>();

  constructor(private readonly options: { root: string; maxBytes: number; apiAddress: string; log: Logger }) {
    this.#change(() => this.#prune());
  }

  of(key: string): OwnDisk {
    const { root, apiAddress } = this.options;
    let derived: KeyCipher | undefined;
    const cipher = () => {
      derived ??= new KeyCipher(key, apiAddress);
      return derived;
    };
    const pathOf = (runId: string) => join(root, cipher().folder, `${cipher().nameOf(runId)}.run`);
    const read = (runId: string) =>
      readFile(pathOf(runId))
        .then((file) => decryptRun(cipher(), runId, file))
        .catch(() => undefined);
    const write = (stored: StoredRun) =>
      this.#write(pathOf(stored.run.askedId), encryptRun(cipher(), stored));
    return {
      read,
      add: (run, problemIds) =>
        this.#changeIfRoom(problemIds, async () => {
          if (!(await read(run.askedId))) await write({ run, problemIds });
        }),
      addResults: (runId, results) =>
        this.#changeIfRoom(results, async () => {
          const stored = await read(runId);
          if (stored && !stored.results) await write({ ...stored, results });
        }),
      delete: (runId) => this.#changeIfRoom(runId, () => rm(pathOf(runId), { force: true })),
      clear: () => this.#change(() => rm(join(root, cipher().folder), { recursive: true, force: true })),
    };
  }

  /** Resolves once every change so far has been made. */
  flush(): Promise<void> {
    return this.#changes;
  }

  #changeIfRoom(held: unknown, work: () => Promise<void>): void {
    if (this.#unwrittenBytes > MAX_UNWRITTEN_BYTES) return;
    const bytes = 2 * KIB + heapBytesOf(held);
    this.#unwrittenBytes += bytes;
    this.#change(() =>
      work().finally(() => {
        this.#unwrittenBytes -= bytes;
      }),
    );
  }

  #change(work: () => Promise<void>): void {
    this.#changes = this.#changes.then(work).catch(({ code }: NodeJS.ErrnoException) => {
      if (this.#reportedCodes.has(code)) return;
      this.#reportedCodes.add(code);
      this.options.log.warn(
        { code },
        "CACHE_DIR can't be written. Runs that miss it are read from the API again.",
      );
    });
  }

  /** By renaming, so that neither a crash nor another process can meet half a file. */
  async #write(path: string, file: Buffer): Promise<void> {
    const draft = `${path}.${randomUUID()}`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, file, { mode: 0o600 });
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    this.#bytesSincePruning += file.length;
    if (this.#bytesSincePruning > this.options.maxBytes * PRUNE_EVERY_SHARE) await this.#prune();
  }

  #prune(): Promise<void> {
    this.#bytesSincePruning = 0;
    return prune(this.options.root, this.options.maxBytes * (1 - PRUNE_EVERY_SHARE));
  }
}
