import { RESULTS_PAGE_SIZE, type ResultRow, resultsResource } from "../api/lists.ts";
import { mayBeShort, type Page, readWhole } from "../api/pages.ts";
import { CLOCK_SLACK_MS } from "../api/rate-limit.ts";
import { isFinal, isFinished, type Run } from "../api/run.ts";
import { stageOf } from "../caller/archive/archive.ts";
import { acceptanceOf, type Outcome } from "../rules/acceptance.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import type { Reads } from "./reads.ts";

/** All of one Run's results. */
export class Results {
  #outcomes: Outcome[] | undefined;

  constructor(
    readonly run: Run,
    readonly rows: ResultRow[],
  ) {}

  /** What the judge made of each row. */
  get outcomes(): Outcome[] {
    this.#outcomes ??= acceptanceOf(this.run, this.rows).outcomes;
    return this.#outcomes;
  }
}

export function isShort({ items }: Page<ResultRow>, run: Run): boolean {
  const rows = isFinished(run) ? items : items.filter(({ verdict }) => verdict !== null);
  return new Set(rows.map(({ problemId }) => problemId)).size < run.progress.completedProblems;
}

/** Results that are right for the Run that they are shown with, in as few calls and waits as that allows. */
export class ResultsLoader {
  readonly #begun = new Map<string, Promise<Page<ResultRow>>>();
  readonly #loader = loaderOf(
    async (run: Run) => new Results(run, await this.#find(run)),
    (run) => run.askedId,
  );

  constructor(
    private readonly operation: Operation,
    private readonly reads: Reads,
  ) {}

  load(run: Run): Promise<Results> {
    return this.#loader.load(run);
  }

  /** Sets off without waiting for the Run. A failure is heard by whoever then loads them. */
  start(runId: string, kept: Run | undefined): void {
    if (kept) {
      this.load(kept).catch(() => {});
    } else if (!this.operation.caller().archive.results(runId)) {
      const reading = this.#read(runId);
      reading.catch(() => {});
      this.#begun.set(runId, reading);
    }
  }

  async #find(run: Run): Promise<ResultRow[]> {
    const { askedId: runId, finishedAt } = run;
    const { archive } = this.operation.caller();
    const stage = stageOf(run);
    const begun = this.#begun.get(runId);
    // A query always reads an active Run's results. An event does so only when they can have changed.
    const mayKeep = isFinished(run) || this.operation.isWatcher;
    const kept = mayKeep ? archive.results(runId) : undefined;
    if (kept?.stage === stage) return kept.rows;
    const stored = !begun && isFinal(run) && archive.hasDisk ? await archive.restore(runId) : undefined;
    if (stored?.results) return stored.results;

    let list = await (begun ?? this.#read(runId, stage));
    const mayBeFromBeforeTheEnd =
      begun && finishedAt && list.sentAt < Date.parse(finishedAt) + CLOCK_SLACK_MS;
    // Pages from before and after an active Run's summary can match its counts with other problems than it counted.
    const mayStraddleTheSummary = begun && !finishedAt && list.isJoined;
    if (mayBeFromBeforeTheEnd || mayStraddleTheSummary || (finishedAt && isShort(list, run)))
      list = await this.#read(runId, `${stage} again`);

    if (!isShort(list, run)) {
      if (mayKeep) archive.keepResults(run, list.items);
    } else if (list.isEndUnmarked && (finishedAt || list.items.length === RESULTS_PAGE_SIZE)) {
      throw mayBeShort();
    }
    return list.items;
  }

  #read(runId: string, stage?: string): Promise<Page<ResultRow>> {
    return readWhole((cursor) => this.reads.send(resultsResource(runId, cursor), stage));
  }
}
