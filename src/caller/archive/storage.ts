import type { KeyCache } from "./cache.ts";
import type { KeyFolder } from "./key-folder.ts";
import type { RunIndex } from "./run-index.ts";

/** Where one key's archive lives. It has no way to name another key's. */
export interface Storage {
  cache: KeyCache;
  index(): RunIndex | undefined;
  changeIndex<Result>(change: (index: RunIndex) => Result): Result;
  deleteIndex(): void;
  folder(): KeyFolder | undefined;
  written(): Promise<unknown>;
}
