import type { HistoryPage } from "../../api/lists.ts";
import { refusesKey } from "../../api/refusals.ts";
import { isFinal, type Run } from "../../api/run.ts";
import type { Usage } from "../../api/usage.ts";
import type { Cancellation } from "../../base/cancellation.ts";
import { Fault } from "../../base/fault.ts";
import type { Caller } from "../caller.ts";
import { Mailbox } from "./mailbox.ts";
import { historyTopic, runTopic, usageTopic } from "./topics.ts";
import type { Follower } from "./watcher.ts";

/** The top of the history, with each of its Runs or the reason why that can't be read. */
export interface HistoryState {
  page: HistoryPage;
  runs: Map<string, Run | Error>;
}

export interface FeedOptions {
  size: number;
  until: Cancellation;
  readsResults: boolean;
  readPage(): Promise<HistoryPage>;
  readUsage(): Promise<Usage>;
  /** Absent when only ids are selected. It is called for Runs that the page has just listed. */
  readRuns?(runIds: string[]): Promise<Run>[];
}

interface Row {
  life: Cancellation;
  latest?: { value: Run | Error; fingerprint: string };
}

/** Follows the history's first page and each active Run on it, through the key's ordinary watchers. */
export class HistoryFeed {
  readonly #mailbox = new Mailbox<HistoryState>();
  readonly #rows = new Map<string, Row>();
  #page: HistoryPage | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly options: FeedOptions,
  ) {}

  states(): AsyncIterable<HistoryState> {
    const { size, until, readPage, readUsage } = this.options;
    const { watchers, newRuns } = this.caller;
    until.onCancel(() => this.#mailbox.close());
    return this.#mailbox.drain(() => {
      // Usage counts the Runs created, so on a thin budget its polls stand in for the history's.
      const usageFollower = { put() {}, close: (error: unknown) => this.#endIfRefused(error) };
      watchers.follow(usageFollower, { topic: usageTopic, readFirst: readUsage, until }).catch(() => {});
      return watchers.follow(
        { put: (page) => this.#list(page), close: (error) => this.#mailbox.close(error) },
        { topic: historyTopic(size, newRuns), readFirst: readPage, until },
      );
    });
  }

  #shownIds(): string[] {
    return this.#page?.items.slice(0, this.options.size) ?? [];
  }

  #list(page: HistoryPage): void {
    this.#page = page;
    const ids = this.#shownIds();
    for (const [runId, { life }] of this.#rows) {
      if (ids.includes(runId)) continue;
      life.cancel();
      this.#rows.delete(runId);
    }
    const newIds = [...new Set(ids)].filter((runId) => !this.#rows.has(runId));
    for (const [index, reading] of this.options.readRuns?.(newIds).entries() ?? []) {
      this.#addRow(newIds[index] as string, reading);
    }
    this.#deliver();
  }

  #addRow(runId: string, reading: Promise<Run>): void {
    const row: Row = { life: this.options.until.child() };
    this.#rows.set(runId, row);
    const put = (value: Run | Error, fingerprint: string) => {
      row.latest = { value, fingerprint };
      this.#deliver();
    };
    const close = (error: unknown) => {
      if (!error || row.life.reason || this.#endIfRefused(error)) return;
      put(error as Error, error instanceof Fault ? error.code : "failed");
    };
    this.#followRow(runId, reading, { put, close }, row.life).catch(close);
  }

  async #followRow(
    runId: string,
    reading: Promise<Run>,
    row: Follower<Run>,
    until: Cancellation,
  ): Promise<void> {
    const { watchers, newRuns } = this.caller;
    const first = await reading.catch((error: unknown) => {
      const mayPass = (error instanceof Fault && error.retryable) || newRuns.isYetToAppear(runId, error);
      if (!mayPass) throw error;
      // The row says so until a poll gets through.
      return void row.close(error);
    });
    if (first && isFinal(first)) return row.put(first, "final");
    const { readsResults } = this.options;
    await watchers.follow(row, { topic: runTopic(runId), readFirst: async () => first, until, readsResults });
  }

  #endIfRefused(error: unknown): boolean {
    if (refusesKey(error)) this.#mailbox.close(error);
    return refusesKey(error);
  }

  /** Only once every row has been heard of, so that no event has a gap. */
  #deliver(): void {
    const runs: HistoryState["runs"] = new Map();
    const fingerprints: string[] = [];
    for (const [runId, { latest }] of this.#rows) {
      if (!latest) return;
      runs.set(runId, latest.value);
      fingerprints.push(latest.fingerprint);
    }
    const page = this.#page as HistoryPage;
    const hasMore = page.nextCursor !== null || page.items.length > this.options.size;
    this.#mailbox.put({ page, runs }, JSON.stringify([this.#shownIds(), hasMore, fingerprints]));
  }
}
