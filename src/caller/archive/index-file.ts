import { isComplete } from "./run-index.ts";
import type { Storage } from "./storage.ts";

/** Writing the file costs as much for one new Run as for all, so it waits until it lacks this many, and this share. */
const LEAST_NEW_RUNS = 50;
const LEAST_NEW_SHARE = 1 / 16;

/** A copy of a key's complete Runs in one file, which loads several times faster than a file for each. */
export class IndexFile {
  #restoring: Promise<void> | undefined;

  constructor(private readonly storage: Storage) {}

  /** Brings its Runs into memory, unless they are there. */
  async restore(): Promise<void> {
    if (this.storage.index()?.hasReadFile) return;
    this.#restoring ??= this.#read().finally(() => {
      this.#restoring = undefined;
    });
    await this.#restoring;
  }

  saveIfBehind(): void {
    const index = this.storage.index();
    // Before the file has been read, memory may hold fewer Runs than it does.
    if (!index?.hasReadFile || index.unsavedRuns < Math.max(LEAST_NEW_RUNS, index.size * LEAST_NEW_SHARE))
      return;
    index.unsavedRuns = 0;
    this.storage.folder()?.writeIndexFile([...index.runs()].filter(isComplete));
  }

  /** For when a Run in it may have changed or gone. */
  delete(): void {
    const index = this.storage.index();
    if (index) index.unsavedRuns = index.size;
    this.storage.folder()?.deleteIndexFile();
  }

  async #read(): Promise<void> {
    const runs = (await this.storage.folder()?.readIndexFile()) ?? [];
    // A 401 in the meantime has deleted the key's index, and it must stay deleted.
    if (!this.storage.index()) return;
    this.storage.changeIndex((index) => index.addFromFile(runs));
  }
}
