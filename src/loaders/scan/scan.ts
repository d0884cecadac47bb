import { HISTORY_PAGE_SIZE, historyResource } from "../../api/lists.ts";
import { isFinal, type Run } from "../../api/run.ts";
import { usageResource } from "../../api/usage.ts";
import { type Fault, isFault } from "../../base/fault.ts";
import type { Need } from "../../limits/field-cost.ts";
import type { Operation } from "../operation.ts";
import type { Reads } from "../reads.ts";
import type { ResultsLoader } from "../results-loader.ts";
import { isServable, type RunLoader } from "../run-loader.ts";
import { HistoryWalk } from "./history-walk.ts";

/** How many Runs are read between two looks at failures and at the disk. */
export const BATCH_SIZE = 50;

/** As `Promise.all`, but a failure waits for the rest, so that what they bring is archived for the next try. */
export async function allOrFirstFailure(steps: (Promise<void> | undefined)[]): Promise<void> {
  await Promise.allSettled(steps);
  await Promise.all(steps);
}

/** The operation's loaders, as they are at the moment of use. */
export interface ScanTools {
  operation: Operation;
  reads: Reads;
  runs: RunLoader;
  results: ResultsLoader;
}

/** What the fields of one operation share when they go through the history: its list, and the Runs in it. */
export class Scan {
  readonly walk: HistoryWalk;
  /** Once the scan has run out of calls: the error that all its fields get. */
  unfinished: Promise<Fault> | undefined;
  /** What the API answered for the Runs that the archive could not serve. Null is a Run that has been removed. */
  readonly #answers = new Map<string, Run | Error | null>();
  readonly #restored = new Set<string>();
  #restoring = Promise.resolve();
  #indexRestored: Promise<void> | undefined;
  #firstPage: Promise<void> | undefined;

  constructor(readonly tools: ScanTools) {
    this.walk = new HistoryWalk(tools.operation.caller().archive, async (cursor) => {
      const resource = historyResource(HISTORY_PAGE_SIZE, cursor);
      // Other fields may want the first page too. A later one may be tried twice, so its failure must not be cached.
      const page = await (cursor === undefined ? tools.reads.load(resource) : tools.reads.send(resource));
      tools.runs.noteListed(page.items);
      return page;
    });
  }

  /** It also shows that the key works, so nothing is served before it has come. */
  firstPage(): Promise<void> {
    this.#firstPage ??= this.walk.next();
    return this.#firstPage;
  }

  /** Undefined for a Run that has to be read. */
  known(runId: string): Run | Error | null | undefined {
    const answer = this.#answers.get(runId);
    if (answer !== undefined || this.walk.omitted.has(runId)) return answer;
    const archived = this.tools.runs.archived(runId);
    return archived && isServable(archived) ? archived.run : undefined;
  }

  /** The Run, if it is known and could be read. */
  runOf(runId: string): Run | undefined {
    const known = this.known(runId);
    return known instanceof Error ? undefined : (known ?? undefined);
  }

  /** Brings into memory those of these Runs that are on disk. */
  restore(runIds: readonly string[]): Promise<void> {
    // Fields take turns, or one would take a Run that another is still loading for one that has to be read.
    this.#restoring = this.#restoring.then(() => this.#restore(runIds));
    return this.#restoring;
  }

  async #restore(runIds: readonly string[]): Promise<void> {
    const { operation, runs } = this.tools;
    if (runIds.length > 0) this.#indexRestored ??= operation.caller().archive.indexFile.restore();
    await this.#indexRestored;
    const absent = runIds.filter(
      (id) => !runs.archived(id) && this.#restored.size < this.#restored.add(id).size,
    );
    for (let start = 0; start < absent.length; start += BATCH_SIZE)
      await Promise.all(absent.slice(start, start + BATCH_SIZE).map((runId) => runs.restore(runId)));
  }

  /** Reads these Runs, after which each is `known`. */
  async read(runIds: readonly string[], needs: Iterable<Need>): Promise<void> {
    const { operation, runs } = this.tools;
    const answers = await Promise.all(
      runIds.map((id) => runs.load(id, needs).catch((error: Error) => error)),
    );
    const missing = runIds.filter((_, index) => isFault(answers[index], "NOT_FOUND"));
    if (missing.length > 0) await this.#remove(missing);
    for (const [index, id] of runIds.entries())
      this.#answers.set(id, missing.includes(id) ? null : (answers[index] as Run));
    this.#noteActive();
    await operation.caller().archive.written();
  }

  /** Every route answers 404 while the competition is unavailable, so the API must answer something after that. */
  async #remove(runIds: string[]): Promise<void> {
    const { operation, reads } = this.tools;
    const { archive, newRuns } = operation.caller();
    const { omitted, list } = this.walk;
    if (!runIds.every((id) => omitted.has(id))) await reads.send(usageResource, `after ${runIds[0]}`);
    for (const runId of runIds) {
      archive.remove(runId);
      if (!newRuns.ids.includes(runId)) newRuns.accountFor(runId);
    }
    if (list.ids.some((id) => runIds.includes(id)))
      this.walk.save({ ids: this.walk.list.ids.filter((id) => !runIds.includes(id)) });
  }

  #noteActive(): void {
    const { active: before = [] } = this.walk.list;
    const isUnread = ({ runId }: { runId: string }) => this.known(runId) !== null && !this.runOf(runId);
    const active = before.filter(isUnread);
    for (const [runId, run] of this.#answers) {
      if (run && !(run instanceof Error) && !isFinal(run))
        active.push({ runId, hasResults: run.progress.completedProblems > 0 });
    }
    if (JSON.stringify(active) !== JSON.stringify(before)) this.walk.save({ active });
  }
}
