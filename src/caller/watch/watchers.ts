import type { HistoryPage } from "../../api/lists.ts";
import type { Resource } from "../../api/resource.ts";
import type { Usage } from "../../api/usage.ts";
import type { Cancellation } from "../../base/cancellation.ts";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import type { CallBudget } from "../call-budget.ts";
import { HistoryFeed } from "./history-feed.ts";
import { HistoryWatcher } from "./history-watcher.ts";
import { PollPacer } from "./poll-pacer.ts";
import { RunWatcher } from "./run-watcher.ts";
import { SharedMap } from "./shared-map.ts";
import { UsageWatcher } from "./usage-watcher.ts";
import type { WatcherContext, WatcherServices } from "./watcher.ts";

/** One key's watchers and history feeds. Each is shared by all who ask for it, until the last of them leaves. */
export class Watchers {
  readonly pacer: PollPacer;
  readonly #context: WatcherContext;
  readonly #usage = new SharedMap<"usage", UsageWatcher>();
  readonly #runs = new SharedMap<string, RunWatcher>();
  readonly #histories = new SharedMap<number, HistoryWatcher>();
  readonly #feeds = new SharedMap<string, HistoryFeed>();

  constructor(budget: CallBudget, services: WatcherServices) {
    this.pacer = new PollPacer(budget, services.pollIntervalMs);
    this.#context = {
      ...services,
      budget,
      pacer: this.pacer,
      refreshUsage: () => this.#usage.get("usage")?.refresh(),
      retryFailing: () => {
        for (const watcher of [
          ...this.#usage.values(),
          ...this.#histories.values(),
          ...this.#runs.values(),
        ]) {
          if (watcher.failingSince !== undefined && !watcher.isPolling) watcher.refresh();
        }
      },
    };
  }

  usage(until: Cancellation): UsageWatcher {
    const histories = () => [...this.#histories.values()];
    return this.#usage.hold("usage", until, () => new UsageWatcher(this.#context, histories));
  }

  run(runId: string, until: Cancellation): RunWatcher {
    if (!this.#runs.has(runId) && this.#runs.size >= LIMITS.watchedRunsPerKey) {
      throw limitExceeded(
        `One key may watch ${LIMITS.watchedRunsPerKey} Runs at a time. End a subscription first.`,
      );
    }
    return this.#run(runId, until);
  }

  /** Subscribers share a feed when they have the same size and the same `needs` of its Runs. */
  history(size: number, needs: string[], until: Cancellation): HistoryFeed {
    const sources = {
      newRuns: this.#context.newRuns,
      list: (life: Cancellation) => this.#histories.hold(size, life, () => this.#openHistory(size)),
      // Rows are few, and exempt from the limit on Runs, which would leave one stale for good.
      run: (runId: string, life: Cancellation) => this.#run(runId, life),
    };
    return this.#feeds.hold(`${size} ${needs.toSorted()}`, until, () => new HistoryFeed(sources));
  }

  /** Every current answer that this key gets, since it has been paid for. */
  publish({ route, path, runId }: Resource<unknown>, value: unknown): void {
    if (route === "run") {
      const watcher = this.#runs.get(runId as string);
      watcher?.publish(watcher.answerIn(value));
    }
    if (route === "usage") this.#usage.get("usage")?.publish(value as Usage);
    for (const history of this.#histories.values()) {
      if (route === "usage") history.noteUsage(value as Usage);
      else if (path === history.resource.path) history.publish(value as HistoryPage);
    }
  }

  /** A creation has ended. Without an id it may still have made a Run, which only the history can tell. */
  noteCreation(runId: string | undefined): void {
    this.#context.refreshUsage();
    for (const history of this.#histories.values()) {
      if (runId === undefined) history.refresh();
      else history.add(runId);
    }
  }

  status() {
    return this.pacer.status();
  }

  #run(runId: string, until: Cancellation): RunWatcher {
    return this.#runs.hold(runId, until, () => new RunWatcher(runId, this.#context));
  }

  #openHistory(size: number): HistoryWatcher {
    const history = new HistoryWatcher(size, this.#context, () => [...this.#usage.values()]);
    const usage = this.#usage.get("usage")?.state;
    if (usage) history.noteUsage(usage);
    return history;
  }
}
