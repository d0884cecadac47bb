import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { KeyCipher } from "../key-cipher.ts";
import { type Disk, readIfThere } from "./disk.ts";
import { fromRunFile, listFile, type StoredList, type StoredRun, toRunFile } from "./stored-run.ts";

/** No Run has this id, since an id is never empty. */
const LIST_LABEL = "";

/** One key's folder: a file for each finished Run, and one for the list. It has no way to name another key's. */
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
    return this.disk.read(this.#pathOf(runId), this.#decoderOf(runId));
  }

  /** `change` is given what is stored, and returns what is to replace it, if anything. */
  updateRun(runId: string, heldBytes: number, change: (stored?: StoredRun) => StoredRun | undefined): void {
    const path = this.#pathOf(runId);
    this.disk.write(path, heldBytes, async () => {
      const changed = change(await readIfThere(path, this.#decoderOf(runId)));
      return changed && this.#cipher.encrypt(runId, toRunFile(changed));
    });
  }

  deleteRun(runId: string): void {
    this.disk.delete(this.#pathOf(runId));
  }

  readList(): Promise<StoredList | undefined> {
    return this.disk.read(this.#pathOf(LIST_LABEL), (file) =>
      listFile.parse(this.#cipher.decrypt(LIST_LABEL, file)),
    );
  }

  writeList(list: StoredList): void {
    this.disk.write(this.#pathOf(LIST_LABEL), 8 * list.ids.length, async () =>
      this.#cipher.encrypt(LIST_LABEL, list),
    );
  }

  /** Pruning goes by the folder's time, which reading alone would not change. */
  markUsed(): void {
    const now = new Date();
    utimes(this.#path, now, now).catch(() => {});
  }

  delete(): void {
    this.disk.deleteFolder(this.#path);
  }

  #pathOf(label: string): string {
    return join(this.#path, `${this.#cipher.nameOf(label)}.${label === LIST_LABEL ? "list" : "run"}`);
  }

  #decoderOf(runId: string) {
    return (file: Buffer) => fromRunFile(runId, this.#cipher.decrypt(runId, file));
  }
}
