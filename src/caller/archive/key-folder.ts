import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { KeyCipher } from "../key-cipher.ts";
import { type Disk, readIfThere } from "./disk.ts";
import { pack, unpack } from "./packed-runs.ts";
import type { CompleteRun } from "./run-index.ts";
import { fromRunFile, listFile, type StoredList, type StoredRun, toRunFile } from "./stored-run.ts";

/** The label of the list and the index. No Run has it, since an id is never empty. */
const KEY_LABEL = "";

/** One key's folder: a file for each finished Run, the list and the index. It has no way to name another key's. */
export class KeyFolder {
  readonly #cipher: KeyCipher;
  readonly #path: string;

  constructor(
    private readonly disk: Disk,
    key: string,
  ) {
    this.#cipher = new KeyCipher(key, disk.options.apiAddress);
    this.#path = join(disk.options.root, this.#cipher.folder);
  }

  readRun(runId: string): Promise<StoredRun | undefined> {
    return this.disk.read(this.#pathOf(runId, "run"), this.#decoderOf(runId));
  }

  /** `change` is given what is stored, and returns what is to replace it, if anything. */
  updateRun(runId: string, heldBytes: number, change: (stored?: StoredRun) => StoredRun | undefined): void {
    const path = this.#pathOf(runId, "run");
    this.disk.write(path, heldBytes, async () => {
      const changed = change(await readIfThere(path, this.#decoderOf(runId)));
      return changed && this.#cipher.encrypt(runId, toRunFile(changed));
    });
  }

  deleteRun(runId: string): void {
    this.disk.delete(this.#pathOf(runId, "run"));
  }

  readList(): Promise<StoredList | undefined> {
    return this.disk.read(this.#pathOf(KEY_LABEL, "list"), (file) =>
      listFile.parse(this.#cipher.decrypt(KEY_LABEL, file)),
    );
  }

  writeList(list: StoredList): void {
    this.disk.write(this.#pathOf(KEY_LABEL, "list"), 8 * list.ids.length, async () =>
      this.#cipher.encrypt(KEY_LABEL, list),
    );
  }

  readIndexFile(): Promise<CompleteRun[] | undefined> {
    return this.disk.read(this.#pathOf(KEY_LABEL, "index"), (file) =>
      unpack(this.#cipher.decrypt(KEY_LABEL, file)),
    );
  }

  writeIndexFile(runs: readonly CompleteRun[]): void {
    this.disk.write(this.#pathOf(KEY_LABEL, "index"), 8 * runs.length, async () =>
      this.#cipher.encrypt(KEY_LABEL, pack(runs)),
    );
  }

  deleteIndexFile(): void {
    this.disk.delete(this.#pathOf(KEY_LABEL, "index"));
  }

  /** Pruning goes by the folder's time, which reading alone would not change. */
  markUsed(): void {
    const now = new Date();
    utimes(this.#path, now, now).catch(() => {});
  }

  delete(): void {
    this.disk.deleteFolder(this.#path);
  }

  #pathOf(label: string, extension: "run" | "list" | "index"): string {
    return join(this.#path, `${this.#cipher.nameOf(label)}.${extension}`);
  }

  #decoderOf(runId: string) {
    return (file: Buffer) => fromRunFile(runId, this.#cipher.decrypt(runId, file));
  }
}
