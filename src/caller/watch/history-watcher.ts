import { type HistoryPage, historyResource } from "../../api/lists.ts";
import type { Usage } from "../../api/usage.ts";
import { monotonicNow } from "../../base/clock.ts";
import { IDLE_WAIT_MS, type Watch } from "./poll-times.ts";
import { Watcher, type WatcherContext } from "./watcher.ts";

/** The ids on the history's first page, with the Runs that were created here and that the API doesn't list yet. */
export class HistoryWatcher extends Watcher<HistoryPage> {
  /** Since when the list has been known to lack a Run. */
  expectedSince: number | undefined;
  #runsCreated: number | undefined;
  /** New Runs that usage has counted and the list has not shown. Below zero, usage is the one behind. */
  #unlistedRuns = 0;

  constructor(
    readonly size: number,
    context: WatcherContext,
    readonly partners: () => Watch[],
  ) {
    super(historyResource(size), context);
  }

  /** Shows a Run that was just created here, at no call. */
  add(runId: string): void {
    if (!this.state || this.state.items.includes(runId)) return;
    this.#unlistedRuns--;
    this.show({ ...this.state, items: [runId, ...this.state.items] });
  }

  noteUsage({ activity: { runsCreated } }: Usage): void {
    const added = runsCreated.total - (this.#runsCreated ?? runsCreated.total);
    this.#runsCreated = runsCreated.total;
    this.#unlistedRuns = Math.max(this.#unlistedRuns + added, 0);
    if (added <= 0 || this.#unlistedRuns === 0) return;
    this.expectedSince = monotonicNow();
    this.refresh();
  }

  protected examine(page: HistoryPage): HistoryPage {
    const now = monotonicNow();
    if (this.state) this.#countNewRuns(this.state.items, page.items);
    // Such a Run may have been deleted before it was ever listed.
    if (now > (this.expectedSince ?? now) + IDLE_WAIT_MS) this.#unlistedRuns = 0;
    const missing = this.context.newRuns.ids.filter((runId) => !page.items.includes(runId));
    const isBehind = this.#unlistedRuns > 0 || missing.length > 0;
    this.expectedSince = isBehind ? (this.expectedSince ?? now) : undefined;
    return missing.reduceRight((merged, runId) => withRun(merged, runId, this.state?.items ?? []), page);
  }

  protected fingerprintOf({ items, nextCursor }: HistoryPage): string {
    return JSON.stringify([items, nextCursor !== null]);
  }

  #countNewRuns(before: string[], after: string[]): void {
    // Below the last known Run are older ones, which a deletion has moved up.
    const lastKnown = after.findLastIndex((runId) => before.includes(runId));
    const added = after.slice(0, lastKnown < 0 ? undefined : lastKnown).filter((id) => !before.includes(id));
    this.#unlistedRuns -= added.length;
    if (added.length === 0) return;
    if (this.#unlistedRuns < 0) this.context.refreshUsage();
    // With a page of nothing but new Runs, the rest are below it.
    else if (lastKnown < 0 && added.length >= this.size) this.#unlistedRuns = 0;
  }
}

/** Puts a Run that was shown before back in its place: above the first of those that were below it. */
function withRun(page: HistoryPage, runId: string, before: string[]): HistoryPage {
  if (!before.includes(runId)) return page;
  const older = before.slice(before.indexOf(runId) + 1);
  const place = page.items.findIndex((listed) => older.includes(listed));
  if (place < 0 && page.nextCursor !== null) return page;
  return { ...page, items: page.items.toSpliced(place < 0 ? page.items.length : place, 0, runId) };
}
