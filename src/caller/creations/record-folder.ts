import { randomBytes } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { appendFile, type FileHandle, mkdir, open, readdir, rename, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type CreationRecord, expiryIn, type RecordAddress } from "./record.ts";

const RECORD_NAME = /^[\da-f]{32}$/;
const FILE_NAME = /^([\da-f]{32})\.([\da-f]{32})$/;
const POLL_MS = 50;
/** A file that has lost its expiry is kept as long as any record could be. */
const DAMAGED_FILE_MS = 24 * 3_600_000;

/** What can be known of a record without its key. */
export interface RecordFile {
  owner: string;
  name: string;
  id: string;
  expiresAt: number;
}

export const randomId = () => randomBytes(16).toString("hex");

/**
 * Creation records on disk, shared by processes with no lock. Each is `<name>/<owner>.<id>`, a folder with one file.
 * A folder can't be renamed onto one that holds a file, so of two processes only one creates a record. And a record
 * is deleted by its own id, so a slow process can't delete a newer one of the same name.
 */
export class RecordFolder {
  constructor(private readonly root: string) {}

  /** Returns false if another process came first. A record appears whole, and survives a power cut. */
  async create(address: RecordAddress, record: CreationRecord): Promise<boolean> {
    const [draft, target] = [randomId(), join(this.root, address.name)];
    await mkdir(join(this.root, draft), { recursive: true, mode: 0o700 });
    try {
      const path = this.#pathOf({ owner: address.owner, name: draft, id: record.id });
      await appendFile(path, address.encode(record), { mode: 0o600, flush: true });
      await syncFolder(join(this.root, draft));
      await rename(join(this.root, draft), target);
    } catch (error) {
      await rm(join(this.root, draft), { recursive: true, force: true });
      // ENOENT: a process that was starting up took the empty draft for litter. Windows says EPERM for "exists".
      if (hasCode(error, "ENOTEMPTY", "EEXIST", "ENOENT") || existsSync(target)) return false;
      throw error;
    }
    await syncFolder(this.root);
    return true;
  }

  /** Adds a line to the record's file. It never brings back one that has been deleted. */
  append(address: RecordAddress, record: CreationRecord): Promise<void> {
    const path = this.#pathOf({ owner: address.owner, name: address.name, id: record.id });
    const flag = constants.O_WRONLY | constants.O_APPEND;
    return appendFile(path, address.encode(record), { flag, flush: true });
  }

  /**
   * Reads a record, and again for as long as `shouldWait` says. The file stays open meanwhile: its writer may add the
   * outcome and delete it between two reads, and a missing file would look like leave to create the Run again.
   */
  read(address: RecordAddress, shouldWait: (record: CreationRecord) => boolean) {
    return this.#withLiveFile(address.name, async ({ id }, text, handle) => {
      let record = address.decode(id, text);
      while (shouldWait(record)) {
        await delay(POLL_MS);
        const latest = await contentsOf(handle).catch(() => undefined);
        if (latest) record = address.decode(id, latest.text);
      }
      return record;
    });
  }

  async delete(file: Omit<RecordFile, "expiresAt">): Promise<void> {
    await rm(this.#pathOf(file), { force: true });
    await this.#deleteIfEmpty(file.name);
  }

  /** Every record's name, and those of drafts that a crash has left. */
  async names(): Promise<string[]> {
    return ((await unlessMissing(readdir(this.root))) ?? []).filter((name) => RECORD_NAME.test(name));
  }

  /** Deletes the record if it has expired, and otherwise describes it. */
  expire(name: string): Promise<RecordFile | undefined> {
    return this.#withLiveFile(name, async (file) => file);
  }

  /** Opens the record of this name. Anything else in its folder, expired records included, is deleted. */
  async #withLiveFile<Result>(
    name: string,
    use: (file: RecordFile, text: string, handle: FileHandle) => Promise<Result>,
  ): Promise<Result | undefined> {
    const fileNames = await unlessMissing(readdir(join(this.root, name)));
    for (const fileName of fileNames ?? []) {
      const path = join(this.root, name, fileName);
      const [, owner, id] = FILE_NAME.exec(fileName) ?? [];
      const handle = owner && id && (await unlessMissing(open(path)));
      if (handle) {
        try {
          const { text, expiresAt } = await contentsOf(handle);
          if (expiresAt > Date.now()) return await use({ owner, name, id, expiresAt }, text, handle);
        } finally {
          await handle.close();
        }
      }
      await rm(path, { recursive: true, force: true });
    }
    if (fileNames) await this.#deleteIfEmpty(name);
    return undefined;
  }

  /** It fails, as it should, if a new record has moved in. */
  #deleteIfEmpty(name: string): Promise<void> {
    return rmdir(join(this.root, name)).catch(() => {});
  }

  #pathOf({ owner, name, id }: Omit<RecordFile, "expiresAt">): string {
    return join(this.root, name, `${owner}.${id}`);
  }
}

async function contentsOf(handle: FileHandle) {
  const { size, mtimeMs } = await handle.stat();
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(size), 0, size, 0);
  const text = buffer.toString("latin1", 0, bytesRead);
  return { text, expiresAt: expiryIn(text) ?? mtimeMs + DAMAGED_FILE_MS };
}

/** Makes a folder's entries durable, where the platform can. Windows and some network file systems can't. */
function syncFolder(path: string): Promise<void> {
  return open(path)
    .then((handle) => handle.sync().finally(() => handle.close()))
    .catch(() => {});
}

function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? "");
}

function unlessMissing<Value>(step: Promise<Value>): Promise<Value | undefined> {
  return step.catch((error: unknown) => {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  });
}
