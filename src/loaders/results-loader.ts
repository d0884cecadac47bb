import { RESULTS_PAGE_SIZE, type ResultRow, resultsResource } from "../api/lists.ts";
import { mayBeShort, type Page, readWhole } from "../api/pages.ts";
import { CLOCK_SLACK_MS } from "../api/rate-limit.ts";
import { isFinished, type Run } from "../api/run.ts";
import { invalidResponse } from "../api/shapes.ts";
import type { MaybePromise } from "../base/maybe-promise.ts";
import { hasSameResults, stageOf } from "../caller/archive/archive.ts";
import type { ArchivedRun } from "../caller/archive/run-index.ts";
import { judgeResults, type RunResult } from "../rules/run-result.ts";
import { batchLoaderOf, loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import type { Reads } from "./reads.ts";

export function isShort({ items }: Page<ResultRow>, run: Run): boolean {
  const rows = isFinished(run) ? items : items.filter(({ verdict }) => verdict !== null);
  return new Set(rows.map(({ problemId }) => problemId)).size < run.progress.completedProblems;
}

/** Archived results, unless they are of another version of the Run or are due to be read again. */
export function usableResults(archived: ArchivedRun | undefined, run: Run): RunResult[] | undefined {
  const isDue = archived?.rereadAt !== undefined && archived.rereadAt <= Date.now();
  return archived?.results && !isDue && hasSameResults(archived.run, run) ? archived.results : undefined;
}

/** Every subscriber to an active Run gets the same state and the same rows, which are then judged once. */
const lastJudged = new WeakMap<Run, { rows: WeakRef<ResultRow[]>; results: RunResult[] }>();

function judgeActive(run: Run, rows: ResultRow[]): RunResult[] {
  const last = lastJudged.get(run);
  const results = last?.rows.deref() === rows ? last.results : judgeResults(run, rows).results;
  lastJudged.set(run, { rows: new WeakRef(rows), results });
  return results;
}

function rowOf({ index, problemId }: RunResult, rows: ResultRow[] | undefined): ResultRow | undefined {
  return rows?.[index]?.problemId === problemId
    ? rows[index]
    : rows?.find((row) => row.problemId === problemId);
}

/** Results that are right for the Run that they are shown with, in as few calls and waits as that allows. */
export class ResultsLoader {
  readonly #begun = new Map<string, Promise<Page<ResultRow>>>();
  readonly #heldRows = new Map<string, ResultRow[]>();
  readonly #loader = loaderOf((run: Run) => this.#find(run));
  readonly #rowLoader = batchLoaderOf((results: readonly RunResult[]) => this.#findRows(results));

  constructor(
    private readonly operation: Operation,
    private readonly reads: Reads,
  ) {}

  load(run: Run): Promise<RunResult[]> {
    return this.#loader.load(run);
  }

  /** Sets off without waiting for the Run, whose last known state is given. Whoever loads them hears any failure. */
  start(runId: string, archived: Run | undefined): void {
    if (archived) {
      this.load(archived).catch(() => {});
    } else if (!(this.operation.isWatcher && this.operation.caller().archive.cache.get("rows", runId))) {
      const reading = this.#read(runId);
      reading.catch(() => {});
      this.#begun.set(runId, reading);
    }
  }

  /** A result's row as the API sent it. The archive holds that text only while there is space. */
  row(result: RunResult): MaybePromise<ResultRow> {
    const { run } = result;
    return (
      rowOf(result, this.#heldRows.get(run.askedId) ?? this.#cachedRows(run)) ?? this.#rowLoader.load(result)
    );
  }

  #cachedRows(run: Run): ResultRow[] | undefined {
    const cached = this.operation.caller().archive.cache.get("rows", run.askedId);
    return cached?.stage === stageOf(run) ? cached.rows : undefined;
  }

  async #find(run: Run): Promise<RunResult[]> {
    const { askedId: runId } = run;
    const { archive } = this.operation.caller();
    if (isFinished(run)) {
      const known = archive.get(runId);
      const archived = known?.results || this.#begun.has(runId) ? known : await archive.restore(runId);
      const results = usableResults(archived, run);
      if (results) return results;
      const rows = await this.#readFor(run, archived?.rereadAt !== undefined);
      // A scan may read thousands of rows, and shows few.
      if (!this.operation.cost.hasScan) this.#heldRows.set(runId, rows);
      return archive.saveResults(run, rows);
    }
    // A query always reads an active Run's results. An event does so only when they can have changed.
    const rows = (this.operation.isWatcher && this.#cachedRows(run)) || (await this.#readFor(run));
    this.#heldRows.set(runId, rows);
    return judgeActive(run, rows);
  }

  async #readFor(run: Run, isReread = false): Promise<ResultRow[]> {
    const { askedId: runId, finishedAt } = run;
    const stage = stageOf(run);
    const begun = this.#begun.get(runId);
    this.#begun.delete(runId);
    let list = await (begun ?? this.#read(runId, stage));
    const mayBeFromBeforeTheEnd =
      begun && finishedAt && list.sentAt < Date.parse(finishedAt) + CLOCK_SLACK_MS;
    // Pages from before and after an active Run's summary can match its counts with other problems than it counted.
    const mayStraddleTheSummary = begun && !finishedAt && list.isJoined;
    if (mayBeFromBeforeTheEnd || mayStraddleTheSummary || (finishedAt && !isReread && isShort(list, run)))
      list = await this.#read(runId, `${stage} again`);

    if (!isShort(list, run)) {
      if (this.operation.isWatcher)
        this.operation.caller().archive.cache.set("rows", runId, { rows: list.items, stage });
    } else if (list.isEndUnmarked && (finishedAt || list.items.length === RESULTS_PAGE_SIZE)) {
      throw mayBeShort();
    }
    return list.items;
  }

  /** One Run's rows serve all of its results, and only those that were asked for stay in memory. */
  #findRows(results: readonly RunResult[]): Promise<(ResultRow | Error)[]> {
    const { archive } = this.operation.caller();
    const rowsOf = loaderOf(async (run: Run) => {
      const stored = await archive.storedRows(run);
      const rows = stored ?? (await this.#readFor(run, true));
      if (!stored) archive.saveResults(run, rows);
      return new Map(
        results.flatMap((result) => (result.run === run ? [[result, rowOf(result, rows)]] : [])),
      );
    });
    const find = async (result: RunResult) =>
      (await rowsOf.load(result.run)).get(result) ??
      invalidResponse("no longer has a result that it had before");
    return Promise.all(results.map((result) => find(result).catch((error: Error) => error)));
  }

  #read(runId: string, stage?: string): Promise<Page<ResultRow>> {
    return readWhole((cursor) => this.reads.send(resultsResource(runId, cursor), stage));
  }
}
