import { isDeepStrictEqual } from "node:util";
import type { HistoryPage, ResultRow } from "../../api/lists.ts";
import type { Resource } from "../../api/resource.ts";
import { isFinal, isFinished, type Run, type RunAnswer } from "../../api/run.ts";
import { monotonicNow } from "../../base/clock.ts";
import { isFault } from "../../base/fault.ts";
import { heapBytesOf } from "../../base/heap-bytes.ts";
import { EMPTY_LIST } from "../../rules/run-list.ts";
import { judgeResults, type RunResult } from "../../rules/run-result.ts";
import type { KeyCache } from "./cache.ts";
import { IndexFile } from "./index-file.ts";
import { type ArchivedRun, problemsOf } from "./run-index.ts";
import type { Storage } from "./storage.ts";
import type { StoredList, StoredRun } from "./stored-run.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** For this long after a Run has finished, results that contradict its summary may only be lagging. */
const LAG_MS = 5 * MINUTE_MS;

/** Equal for two states of a Run when its results can't differ between them. */
export function stageOf(run: Run): string {
  return `${Object.values(run.summary)} ${run.progress.completedProblems} ${run.finishedAt}`;
}

/** Settling changes no result. A final Run should never change, so if it has, nothing of the old one is trusted. */
export function hasSameResults(earlier: Run, later: Run): boolean {
  if (earlier === later) return true;
  return isFinal(earlier) && isFinal(later)
    ? isDeepStrictEqual(earlier, later)
    : stageOf(earlier) === stageOf(later);
}

/** One key's finished Runs, in memory and on disk. Whoever serves from it must first see that the key still works. */
export class Archive {
  /** What is large or soon out of date, and may be evicted piece by piece. */
  readonly cache: KeyCache;
  readonly indexFile: IndexFile;
  /** How often the API has revoked the key, and whether that is its last word. */
  revocations = 0;
  #isRevoked = false;

  constructor(private readonly storage: Storage) {
    this.cache = { ...storage.cache, set: (...entry) => this.#isRevoked || storage.cache.set(...entry) };
    this.indexFile = new IndexFile(storage);
  }

  /** From memory alone. */
  get(runId: string): ArchivedRun | undefined {
    return this.storage.index()?.get(runId);
  }

  /** From memory and, for whatever that lacks, from disk. */
  async restore(runId: string): Promise<ArchivedRun | undefined> {
    const stored = await this.storage.folder()?.readRun(runId);
    const known = this.get(runId);
    if (!stored || this.#isRevoked || known?.results) return known;
    const archived = known ?? this.storage.changeIndex((index) => index.add(stored, -Infinity));
    if (stored.results && hasSameResults(stored.run, archived.run))
      this.#judge(archived, stored.results, stored.resultsReadAt ?? 0);
    this.#markUsed();
    return archived;
  }

  /** The API's rows for an archived Run's results, from disk. */
  async storedRows(run: Run): Promise<ResultRow[] | undefined> {
    const stored = await this.storage.folder()?.readRun(run.askedId);
    const rows = stored && hasSameResults(stored.run, run) ? stored.results : undefined;
    if (rows) this.cache.set("rows", run.askedId, { rows, stage: stageOf(run) });
    return rows;
  }

  /** For all the rows of a finished Run, read after it finished. Returns them as judged. */
  saveResults(run: Run, rows: ResultRow[]): RunResult[] {
    const known = this.get(run.askedId);
    if (this.#isRevoked || (known && !hasSameResults(known.run, run))) return judgeResults(run, rows).results;
    const resultsReadAt = Date.now();
    this.cache.set("rows", run.askedId, { rows, stage: stageOf(run) });
    this.storage.folder()?.updateRun(run.askedId, heapBytesOf(rows), (stored) => {
      const base = known
        ? { run: known.run, problemIds: known.problemIds, problems: problemsOf(known) }
        : stored;
      return base && hasSameResults(base.run, run) ? { ...base, results: rows, resultsReadAt } : undefined;
    });
    return known ? this.#judge(known, rows, resultsReadAt) : judgeResults(run, rows).results;
  }

  async list(): Promise<StoredList> {
    this.#markUsed();
    const stored = this.storage.index()?.list ? undefined : await this.storage.folder()?.readList();
    if (stored && !this.#isRevoked) this.storage.changeIndex((index) => (index.list ??= stored));
    return this.storage.index()?.list ?? stored ?? EMPTY_LIST;
  }

  saveList(list: StoredList): void {
    if (this.#isRevoked) return;
    this.storage.changeIndex((index) => (index.list = list));
    this.storage.folder()?.writeList(list);
  }

  /** A 404 alone removes nothing, since every route answers that while the competition is unavailable. */
  doubt(runId: string): void {
    const archived = this.get(runId);
    if (archived) archived.mayBeRemoved = true;
  }

  remove(runId: string): void {
    for (const kind of ["rows", "problems", "solver"] as const) this.cache.delete(kind, runId);
    if (this.get(runId)) this.storage.changeIndex((index) => index.delete(runId));
    this.storage.folder()?.deleteRun(runId);
    this.indexFile.delete();
  }

  /** Resolves once the disk has caught up. */
  written(): Promise<unknown> {
    return this.storage.written();
  }

  /** Hears every answer that this key gets, whoever asked for it. */
  onAnswer({ route }: Resource<unknown>, value: unknown): void {
    if (route === "run" && !this.#isRevoked) this.#saveRun(value as RunAnswer);
    if (route !== "history") return;
    this.#markUsed();
    for (const runId of (value as HistoryPage).items) {
      const archived = this.get(runId);
      if (archived) Object.assign(archived, { seenAt: monotonicNow(), mayBeRemoved: false });
    }
  }

  onError(error: unknown, resource?: Resource<unknown>): void {
    if (isFault(error, "NOT_FOUND") && resource?.runId) this.doubt(resource.runId);
    // A proxy's 401 says nothing about the key.
    if (!isFault(error, "UNAUTHENTICATED") || !error.details.isFromApi) return;
    this.revocations++;
    if (this.#isRevoked) return;
    this.#isRevoked = true;
    this.cache.clear();
    this.storage.deleteIndex();
    this.storage.folder()?.delete();
  }

  /** Reads that were in flight at a 401 must store nothing, so only one that was sent after it lifts the ban. */
  onKeyAccepted(revocationsWhenSent: number): void {
    if (revocationsWhenSent === this.revocations) this.#isRevoked = false;
  }

  #saveRun({ run, parts }: RunAnswer): void {
    const known = this.get(run.askedId);
    if (!isFinished(run)) return void (known && this.remove(run.askedId));
    if (known?.snapshots && isDeepStrictEqual(known.run, run))
      return void Object.assign(known, { seenAt: monotonicNow(), mayBeRemoved: false });
    let latest: StoredRun;
    try {
      latest = { run, problemIds: parts.problemIds, problems: parts.problems };
    } catch (error) {
      // Damaged problems fail the fields that select them, and no others.
      if (isFault(error, "UPSTREAM_INVALID_RESPONSE")) return void (known && this.remove(run.askedId));
      throw error;
    }
    const keepsResults = known && hasSameResults(known.run, run);
    const archived = this.storage.changeIndex((index) => {
      const added = index.add(latest, monotonicNow());
      if (keepsResults && known.results) index.setResults(added, known.results, known.rereadAt);
      return added;
    });
    if (!keepsResults) this.cache.delete("rows", run.askedId);
    const { problemIds } = archived;
    this.storage.folder()?.updateRun(run.askedId, 16 * problemIds.length, (stored) => {
      const before = known?.run ?? stored?.run;
      if (before && isFinal(before) && !isDeepStrictEqual(before, run)) this.indexFile.delete();
      if (stored?.problems && isDeepStrictEqual(stored.run, run)) return undefined;
      const earlier = stored && hasSameResults(stored.run, run) ? stored : undefined;
      return { ...earlier, run, problemIds, problems: problemsOf(archived) };
    });
  }

  #judge(archived: ArchivedRun, rows: ResultRow[], readAt: number): RunResult[] {
    const { run } = archived;
    const { results, contradictsSummary } = judgeResults(run, rows);
    const mayBeLagging = Math.abs(readAt - Date.parse(run.finishedAt ?? "")) < LAG_MS;
    const rereadAt = contradictsSummary ? readAt + (mayBeLagging ? 0 : DAY_MS) : undefined;
    this.storage.changeIndex((index) => index.setResults(archived, results, rereadAt));
    return results;
  }

  #markUsed(): void {
    const index = this.storage.index();
    if (!index || Date.now() - index.markedUsedAt < MINUTE_MS) return;
    index.markedUsedAt = Date.now();
    this.storage.folder()?.markUsed();
  }
}
