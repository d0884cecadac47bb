import { HISTORY_PAGE_SIZE, type HistoryPage } from "../../api/lists.ts";
import { neverEnds } from "../../api/pages.ts";
import type { Archive } from "../../caller/archive/archive.ts";
import type { StoredList } from "../../caller/archive/stored-run.ts";
import { LIMITS } from "../../limits/limits.ts";
import { EMPTY_LIST, joinWalk } from "../../rules/run-list.ts";

/** One operation's copy of the key's list of Runs. It reads pages of history into it, and stores it whole. */
export class HistoryWalk {
  list: StoredList = EMPTY_LIST;
  /** The ids on the pages that have been read, in order. */
  walked = new Set<string>();
  /** Listed Runs that those pages should have shown. */
  readonly omitted = new Set<string>();
  /** Whether the list now starts at the newest Run. */
  isJoined = false;
  pageSize = HISTORY_PAGE_SIZE;
  /** Null at the end of the history. */
  #nextCursor: string | null | undefined;
  readonly #followed = new Set<string | undefined>();
  #hasTriedShortcut = false;
  #step: Promise<void> | undefined;
  /** Resolves once `list` is the stored one. */
  readonly opened: Promise<void>;

  constructor(
    private readonly archive: Archive,
    private readonly readPage: (cursor: string | undefined) => Promise<HistoryPage>,
  ) {
    this.opened = archive.list().then((list) => {
      this.list = list;
    });
  }

  get isAtEnd(): boolean {
    return this.#nextCursor === null;
  }

  /** Reads the next page. Fields that ask at the same time share it. */
  next(): Promise<void> {
    return this.#inOneStep(() => this.#readNext());
  }

  /** Reads a page towards the old end of the history, skipping those that the list has already. */
  extend(): Promise<void> {
    return this.#inOneStep(async () => {
      const { ids, lastPageCursor } = this.list;
      const isAtTail = this.walked.has(ids.at(-1) as string);
      if (isAtTail || lastPageCursor === undefined || this.#hasTriedShortcut) return this.#readNext();
      this.#hasTriedShortcut = true;
      // A stored cursor may have expired or shifted. Without an overlap, the walk goes on from where it is.
      const page = await this.readPage(lastPageCursor).catch(() => undefined);
      const overlapsAt = page?.items.map((id) => ids.indexOf(id)).find((index) => index >= 0);
      if (!page || overlapsAt === undefined) return;
      this.walked = new Set(ids.slice(0, overlapsAt));
      this.#followed.clear();
      this.#take(page, lastPageCursor);
    });
  }

  save(changes: Partial<StoredList>): void {
    this.list = { ...this.list, ...changes };
    // A page more than a report may cover, from which it can tell that there are older Runs.
    const most = LIMITS.reportRuns + HISTORY_PAGE_SIZE;
    const { ids } = this.list;
    if (ids.length > most)
      Object.assign(this.list, { ids: ids.slice(0, most), isComplete: false, lastPageCursor: undefined });
    this.archive.saveList(this.list);
  }

  #inOneStep(step: () => Promise<void>): Promise<void> {
    this.#step ??= step().finally(() => {
      this.#step = undefined;
    });
    return this.#step;
  }

  async #readNext(): Promise<void> {
    const cursor = this.#nextCursor;
    if (cursor === null) return;
    if (this.#followed.has(cursor)) throw neverEnds();
    const [page] = await Promise.all([this.readPage(cursor), this.opened]);
    this.#take(page, cursor);
  }

  #take({ items, nextCursor }: HistoryPage, cursor: string | undefined): void {
    this.#followed.add(cursor);
    this.#nextCursor = nextCursor;
    if (nextCursor !== null) this.pageSize = Math.min(this.pageSize, items.length || 1);
    for (const id of items) this.walked.add(id);
    const walk = { ids: [...this.walked], lastPage: items, lastPageCursor: cursor, isAtEnd: this.isAtEnd };
    const joined = joinWalk(this.list, walk);
    if (!joined) return;
    this.isJoined = true;
    for (const runId of joined.omitted) {
      if (!this.omitted.has(runId)) this.archive.doubt(runId);
      this.omitted.add(runId);
    }
    if (joined.list !== this.list) this.save(joined.list);
  }
}
