import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Logger } from "pino";
import { KIB, MIB } from "../../limits/limits.ts";
import { prune } from "./prune.ts";

/** Scans wait for their writes, so only a disk that has stalled gets this far behind. Then writes are dropped. */
const MAX_UNWRITTEN_BYTES = 64 * MIB;
const PRUNE_EVERY_SHARE = 1 / 16;
const QUEUES = 8;

/** The archive's files in CACHE_DIR. Changes go on in the background, and never fail an operation. */
export class Disk {
  /** A path always takes the same queue, so a read sees every change that was asked for before it. */
  #queues = Array<Promise<unknown>>(QUEUES).fill(Promise.resolve());
  #pruning: Promise<unknown> = Promise.resolve();
  #unwrittenBytes = 0;
  /** The first write prunes, since earlier processes may have left the folder too full. */
  #bytesSincePruning = Infinity;
  readonly #reportedCodes = new Set<string | undefined>();

  constructor(readonly options: { root: string; maxBytes: number; apiAddress: string; log: Logger }) {}

  /** Undefined for a file that is missing, or that `decode` refuses. */
  read<Value>(path: string, decode: (file: Buffer) => Value): Promise<Value | undefined> {
    return this.#inTurn(path, () => readIfThere(path, decode));
  }

  /** `encode` gives the new file, or undefined to leave the old one. It holds about `heldBytes` until then. */
  write(path: string, heldBytes: number, encode: () => Promise<Buffer | undefined>): void {
    if (this.#unwrittenBytes > MAX_UNWRITTEN_BYTES) return;
    this.#unwrittenBytes += 2 * KIB + heldBytes;
    const work = async () => {
      const file = await encode();
      if (file) await this.#replace(path, file);
    };
    void this.#inTurn(path, work).then(() => {
      this.#unwrittenBytes -= 2 * KIB + heldBytes;
    });
  }

  delete(path: string): void {
    void this.#inTurn(path, () => rm(path, { force: true }));
  }

  /** After every change so far, and before any later one. */
  deleteFolder(path: string): void {
    const deleting = this.written().then(() => rm(path, { recursive: true, force: true }));
    this.#queues.fill(deleting.catch(this.#report));
  }

  /** Resolves once every change so far has been made. */
  written(): Promise<unknown> {
    return Promise.all(this.#queues);
  }

  async close(): Promise<void> {
    await this.written();
    await this.#pruning;
  }

  #inTurn<Value>(path: string, work: () => Promise<Value>): Promise<Value | undefined> {
    // A name ends in random hex digits and its extension.
    const queue = Number.parseInt(path.charAt(path.lastIndexOf(".") - 1), 16) % QUEUES;
    const done = Promise.resolve(this.#queues[queue]).then(work).catch(this.#report);
    this.#queues[queue] = done.then(() => {});
    return done;
  }

  readonly #report = ({ code }: NodeJS.ErrnoException): undefined => {
    if (this.#reportedCodes.has(code)) return;
    this.#reportedCodes.add(code);
    this.options.log.warn(
      { code },
      "CACHE_DIR can't be written. Runs that miss it are read from the API again.",
    );
  };

  /** By renaming, so that neither a crash nor another process can meet half a file. */
  async #replace(path: string, file: Buffer): Promise<void> {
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
    if (this.#bytesSincePruning > this.options.maxBytes * PRUNE_EVERY_SHARE) this.#prune();
  }

  #prune(): void {
    const { root, maxBytes } = this.options;
    this.#bytesSincePruning = 0;
    this.#pruning = this.#pruning
      .then(() => prune(root, maxBytes * (1 - PRUNE_EVERY_SHARE)))
      .catch(this.#report);
  }
}

/** Synchronous, with other work let in between files: through the thread pool, loading an archive takes far more CPU. */
export function readIfThere<Value>(
  path: string,
  decode: (file: Buffer) => Value,
): Promise<Value | undefined> {
  return nextTurn()
    .then(() => decode(readFileSync(path)))
    .catch(() => undefined);
}
