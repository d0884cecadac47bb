import { join } from "node:path";
import type { Logger } from "pino";
import { type Capacity, overloaded } from "../../limits/capacity.ts";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import type { CreationRecord, RecordAddress } from "./record.ts";
import { type RecordFile, RecordFolder } from "./record-folder.ts";

interface Entry extends RecordFile {
  /** Present when this process wrote it. Others were found in the folder, and are only counted and expired. */
  record?: CreationRecord;
  isOnDisk: boolean;
}

/**
 * Every key's creation records. Each is held in memory, and written through to CACHE_DIR if that works: a fault of
 * the disk is logged and fails nothing. No record is evicted early, so a full store refuses new ones.
 */
export class RecordStore {
  readonly #entries = new Map<string, Entry>();
  readonly #folder: RecordFolder | undefined;
  readonly #loaded: Promise<void>;
  readonly #deleting = new Map<string, Promise<unknown>>();
  readonly #reportedCodes = new Set<string | undefined>();
  #expiring: Promise<void>;
  #nextExpiry = Infinity;

  constructor(
    private readonly pool: Capacity,
    private readonly log: Logger,
    cacheFolder: string | undefined,
  ) {
    if (cacheFolder) this.#folder = new RecordFolder(join(cacheFolder, "creations"));
    this.#loaded = this.#onDisk((folder) => folder.names()).then((names = []) => this.#sweep(names));
    this.#expiring = this.#loaded;
  }

  /** `shouldWait` is asked about another process's record, which is read again for as long as it says so. */
  async find(address: RecordAddress, shouldWait: (record: CreationRecord) => boolean) {
    await this.#loaded;
    await this.#deleting.get(address.name);
    this.#expire();
    const entry = this.#entries.get(address.name);
    // Without an idempotency key the file has the last word, since another process may have deleted it.
    if (entry?.record && (entry.record.hasIdempotencyKey || !entry.isOnDisk)) return entry.record;
    const onDisk = await this.#onDisk(async (folder) => ({ record: await folder.read(address, shouldWait) }));
    if (!onDisk) return entry?.record;
    if (entry && entry.id !== onDisk.record?.id) this.#forget(entry);
    return onDisk.record;
  }

  assertHasSpace({ owner }: RecordAddress): void {
    if (this.pool.heldBy(owner) >= LIMITS.creationsPerKey) {
      throw limitExceeded(
        `The gateway remembers ${LIMITS.creationsPerKey} creations for one key, for 24 hours each, and all are in ` +
          "use. Nothing was sent.",
      );
    }
    if (!this.pool.fits(owner, 1)) throw overloaded();
  }

  /** Returns false if the address has been taken since `find`. */
  async create(address: RecordAddress, record: CreationRecord): Promise<boolean> {
    if (this.#entries.get(address.name)?.record) return false;
    const entry = this.#hold(address, record);
    const isCreated = await this.#onDisk((folder) => folder.create(address, record));
    if (isCreated === false) this.#forget(entry);
    entry.isOnDisk = isCreated === true;
    return isCreated !== false;
  }

  /** Only for the process that created the record. */
  async update(address: RecordAddress, record: CreationRecord): Promise<void> {
    const wasOnDisk = this.#entries.get(address.name)?.isOnDisk;
    const entry = this.#hold(address, record);
    const append = (folder: RecordFolder) => folder.append(address, record).then(() => true);
    if (wasOnDisk) entry.isOnDisk = (await this.#onDisk(append)) ?? false;
  }

  /** A `find` in this process that starts after this call never sees the record. */
  async delete({ owner, name }: RecordAddress, id: string): Promise<void> {
    const entry = this.#entries.get(name);
    if (entry?.id === id) this.#forget(entry);
    const earlier = this.#deleting.get(name);
    const deleting = Promise.all([earlier, this.#onDisk((folder) => folder.delete({ owner, name, id }))]);
    this.#deleting.set(name, deleting);
    await deleting;
    if (this.#deleting.get(name) === deleting) this.#deleting.delete(name);
  }

  /** Resolves once every deletion so far has been made. */
  async flush(): Promise<void> {
    await Promise.all([this.#expiring, ...this.#deleting.values()]);
  }

  #hold({ owner, name }: RecordAddress, record: CreationRecord): Entry {
    return this.#add({ owner, name, id: record.id, expiresAt: record.expiresAt, record, isOnDisk: false });
  }

  #add(entry: Entry): Entry {
    if (!this.#entries.has(entry.name)) this.pool.count(entry.owner, 1);
    this.#entries.set(entry.name, entry);
    // A refused record is about to be deleted, and is not worth a pass over all the others.
    this.#nextExpiry = Math.min(this.#nextExpiry, entry.expiresAt || Infinity);
    return entry;
  }

  #forget(entry: Entry): void {
    if (this.#entries.get(entry.name) !== entry) return;
    this.#entries.delete(entry.name);
    this.pool.count(entry.owner, -1);
  }

  #expire(): void {
    const now = Date.now();
    if (now < this.#nextExpiry) return;
    this.#nextExpiry = Infinity;
    const expired: string[] = [];
    for (const entry of this.#entries.values()) {
      if (entry.expiresAt > now) {
        this.#nextExpiry = Math.min(this.#nextExpiry, entry.expiresAt);
      } else {
        this.#forget(entry);
        expired.push(entry.name);
      }
    }
    this.#expiring = this.#expiring.then(() => this.#sweep(expired));
  }

  /** Deletes the files that have expired. The rest are counted, and come up again when they do. */
  async #sweep(names: string[]): Promise<void> {
    for (const name of names) {
      const file = await this.#onDisk((folder) => folder.expire(name));
      if (file && !this.#entries.has(name)) this.#add({ ...file, isOnDisk: true });
    }
  }

  /** Undefined if there is no folder, or the step fails. */
  async #onDisk<Value>(step: (folder: RecordFolder) => Promise<Value>): Promise<Value | undefined> {
    try {
      return this.#folder && (await step(this.#folder));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (!this.#reportedCodes.has(code)) {
        this.log.warn(
          { code },
          "CACHE_DIR can't hold a creation. If it is sent again after a restart, it may pay twice.",
        );
      }
      this.#reportedCodes.add(code);
      return undefined;
    }
  }
}
