import { hash } from "node:crypto";
import type { HistoryPage } from "../../api/lists.ts";
import type { Run } from "../../api/run.ts";
import { Cancellation } from "../../base/cancellation.ts";
import type { NewRuns } from "../creations/new-runs.ts";
import { HistoryRow } from "./history-row.ts";
import type { HistoryWatcher } from "./history-watcher.ts";
import type { Mailbox } from "./mailbox.ts";
import type { RunWatcher } from "./run-watcher.ts";

/** The top of the history, with each of its Runs or the reason why that can't be read. */
export interface HistoryState {
  page: HistoryPage;
  runs: Map<string, Run | Error>;
}

export interface HistorySubscriber {
  mailbox: Mailbox<HistoryState>;
  until: Cancellation;
  readsResults: boolean;
  readPage(): Promise<HistoryPage>;
  /** Absent when only ids are selected. It is called for Runs that the page has just listed. */
  readRuns?(runIds: string[]): Promise<Run>[];
}

interface Sources {
  newRuns: NewRuns;
  list(until: Cancellation): HistoryWatcher;
  run(runId: string, until: Cancellation): RunWatcher;
}

/** The history's first page with its Runs, put together once for all who subscribe to it. */
export class HistoryFeed {
  readonly life = new Cancellation();
  readonly #list: HistoryWatcher;
  readonly #rows = new Map<string, HistoryRow>();
  readonly #subscribers = new Set<HistorySubscriber>();
  #latest: { state: HistoryState; fingerprint: string } | undefined;
  readonly #follower = { put: () => this.#update(), close: (error: unknown) => this.#close(error) };
  #dueUpdate: NodeJS.Immediate | undefined;

  constructor(private readonly sources: Sources) {
    this.#list = sources.list(this.life);
  }

  /** The first state comes from the subscriber's own reads, as a query's would. It rejects if the page fails. */
  async subscribe(subscriber: HistorySubscriber): Promise<void> {
    const { mailbox, until, readPage } = subscriber;
    await this.#list.read(readPage());
    if (until.reason) return;
    const runIds = this.#list.state?.items.slice(0, this.#list.size) ?? [];
    await this.#readRows(runIds, subscriber);
    if (until.reason) return;
    this.#subscribers.add(subscriber);
    until.onCancel(() => this.#subscribers.delete(subscriber));
    // This also updates the page.
    this.#list.follow(this.#follower, this.life);
    if (this.#latest) mailbox.put(this.#latest.state, this.#latest.fingerprint);
  }

  #close(error: unknown): void {
    for (const { mailbox } of this.#subscribers) mailbox.close(error);
    this.#subscribers.clear();
  }

  /** Brings the rows in line with the list, and sends the page unless a row is still being read. */
  #update(): void {
    const [reader] = this.#subscribers;
    const { state: list, size } = this.#list;
    if (!reader || !list) return;
    if (reader.readRuns) this.#updateRows(list.items, reader);
    const items = list.items.filter((runId) => !this.#rows.get(runId)?.isYetToAppear);
    const runs: HistoryState["runs"] = new Map();
    const parts = [list.nextCursor !== null || items.length > size, ...items.slice(0, size)];
    for (const [runId, { shown, isYetToAppear }] of this.#rows) {
      if (isYetToAppear) continue;
      if (!shown) {
        this.#latest = undefined;
        return;
      }
      runs.set(runId, shown.value);
      parts.push(shown.fingerprint);
    }
    const fingerprint = hash("sha1", JSON.stringify(parts));
    const hasChanged = fingerprint !== this.#latest?.fingerprint;
    const state = { page: { ...list, items }, runs };
    this.#latest = { state, fingerprint };
    if (hasChanged) for (const { mailbox } of this.#subscribers) mailbox.put(state, fingerprint);
  }

  #updateRows(listed: string[], reader: HistorySubscriber): void {
    const onPage = new Set<string>();
    let places = this.#list.size;
    for (const runId of listed) {
      if (places === 0) break;
      const isNew = !this.#rows.has(runId) && this.sources.newRuns.ids.includes(runId);
      const row = this.#rowOf(runId, reader);
      if (isNew) row.pollSoon();
      onPage.add(runId);
      if (!row.isYetToAppear) places--;
    }
    for (const [runId, row] of this.#rows) {
      if (onPage.has(runId)) continue;
      row.life.cancel();
      this.#rows.delete(runId);
    }
    void this.#readRows(
      [...onPage].filter((runId) => this.#rows.get(runId)?.isUnread),
      reader,
    );
  }

  async #readRows(runIds: string[], subscriber: HistorySubscriber): Promise<void> {
    const wanted = runIds.filter((runId) => !this.#rows.get(runId)?.life.reason);
    if (wanted.length === 0 || !subscriber.readRuns) return;
    const readings = subscriber.readRuns(wanted);
    await Promise.all(
      wanted.map((runId, index) =>
        this.#rowOf(runId, subscriber).read(readings[index] as Promise<Run>, subscriber.until),
      ),
    );
  }

  #rowOf(runId: string, { readsResults }: HistorySubscriber): HistoryRow {
    let row = this.#rows.get(runId);
    if (row) return row;
    const life = this.life.child();
    row = new HistoryRow(this.sources.run(runId, life), life, {
      readsResults,
      onChange: () => this.#updateSoon(),
      onGone: () => this.#list.refresh(),
      onKeyRevoked: (error) => this.#close(error),
    });
    this.#rows.set(runId, row);
    return row;
  }

  /** Rows that change together make one event. */
  #updateSoon(): void {
    this.#dueUpdate ??= setImmediate(() => {
      this.#dueUpdate = undefined;
      this.#update();
    });
  }
}
