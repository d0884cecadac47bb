import { isFinal, type Run } from "../../api/run.ts";
import type { ProblemSnapshot } from "../../api/run-shape.ts";
import { heapBytesOf } from "../../base/heap-bytes.ts";
import type { RunResult } from "../../rules/run-result.ts";
import type { StoredList, StoredRun } from "./stored-run.ts";

type Policy = ProblemSnapshot["proofPolicy"];

/** A summary, its place in the list and its entry here. */
const RUN_BYTES = 2_000;
const PROBLEM_BYTES = 16;
const RESULT_BYTES = 88;

/** A finished Run, as memory holds it. */
export interface ArchivedRun {
  run: Run;
  problemIds: string[];
  /** Shared with other Runs, so each has the `position` of the first Run that had it. */
  snapshots: ProblemSnapshot[] | undefined;
  results?: RunResult[];
  /** When results that contradict the summary are to be read again. */
  rereadAt?: number;
  /** When the API last sent or listed it. */
  seenAt: number;
  /** It has answered 404, or a page has omitted it, so it must be read before it is served again. */
  mayBeRemoved?: boolean;
}

/** A Run that will never be read again, so that a copy of it can't fall behind its own file. */
export interface CompleteRun {
  run: Run;
  snapshots: ProblemSnapshot[];
  results: RunResult[];
}

export function isComplete(archived: ArchivedRun): archived is ArchivedRun & CompleteRun {
  const { run, snapshots, results, rereadAt } = archived;
  return isFinal(run) && Boolean(snapshots && results) && rereadAt === undefined;
}

export function problemsOf({ snapshots }: ArchivedRun): ProblemSnapshot[] | undefined {
  return snapshots?.map((snapshot, position) => ({ ...snapshot, position }));
}

const bytesOf = (archived: ArchivedRun | undefined) =>
  archived
    ? RUN_BYTES + PROBLEM_BYTES * archived.problemIds.length + RESULT_BYTES * (archived.results?.length ?? 0)
    : 0;

/** One key's archive in memory. It is evicted whole or not at all, so no question has to read a part of it again. */
export class RunIndex {
  list: StoredList | undefined;
  markedUsedAt = 0;
  hasReadFile = false;
  /** About how many complete Runs the index file lacks. */
  unsavedRuns = 0;
  #bytes = 0;
  readonly #runs = new Map<string, ArchivedRun>();
  /** By problem id. A custom problem that was edited has several. */
  readonly #snapshots = new Map<string, ProblemSnapshot[]>();
  readonly #policies = new Map<string, Policy>();

  get bytes(): number {
    return RUN_BYTES + this.#bytes + 80 * (this.list?.ids.length ?? 0);
  }

  get size(): number {
    return this.#runs.size;
  }

  runs(): Iterable<ArchivedRun> {
    return this.#runs.values();
  }

  get(runId: string): ArchivedRun | undefined {
    return this.#runs.get(runId);
  }

  add({ run, problemIds, problems }: StoredRun, seenAt: number): ArchivedRun {
    const snapshots = problems && this.#shared(problems);
    const archived = {
      run,
      problemIds: snapshots?.map(({ problemId }) => problemId) ?? problemIds,
      snapshots,
      seenAt,
    };
    this.delete(run.askedId);
    this.#runs.set(run.askedId, archived);
    this.#bytes += bytesOf(archived);
    return archived;
  }

  /** A Run that is here already is at least as recent as the file's. */
  addFromFile(runs: readonly CompleteRun[]): void {
    const { unsavedRuns } = this;
    for (const { run, snapshots, results } of runs) {
      if (this.#runs.has(run.askedId)) continue;
      this.setResults(this.add({ run, problemIds: [], problems: snapshots }, -Infinity), results, undefined);
    }
    Object.assign(this, { unsavedRuns, hasReadFile: true });
  }

  setResults(archived: ArchivedRun, results: RunResult[], rereadAt: number | undefined): void {
    this.#bytes -= bytesOf(archived);
    for (const result of results) {
      result.run = archived.run;
      // The Run's own string, so that the row's copy can be freed.
      const problemId = archived.problemIds[result.index];
      if (problemId === result.problemId) result.problemId = problemId;
    }
    Object.assign(archived, { results, rereadAt });
    this.unsavedRuns++;
    this.#bytes += bytesOf(archived);
  }

  delete(runId: string): void {
    this.#bytes -= bytesOf(this.#runs.get(runId));
    this.#runs.delete(runId);
  }

  #shared(problems: ProblemSnapshot[]): ProblemSnapshot[] {
    let lastPolicy: Policy | undefined;
    let proofPolicy: Policy | undefined;
    return problems.map((problem) => {
      // A Run's problems nearly always have the same policy object, so it is looked up once.
      if (problem.proofPolicy !== lastPolicy || !proofPolicy)
        proofPolicy = this.#sharedPolicy(problem.proofPolicy);
      lastPolicy = problem.proofPolicy;
      const versions = this.#snapshots.get(problem.problemId) ?? [];
      const known = versions.find(
        (version) => version.proofPolicy === proofPolicy && hasSameText(version, problem),
      );
      if (known) return known;
      const snapshot = { ...problem, proofPolicy };
      this.#snapshots.set(problem.problemId, versions.concat(snapshot));
      this.#bytes += heapBytesOf({ ...snapshot, proofPolicy: null });
      return snapshot;
    });
  }

  #sharedPolicy(policy: Policy): Policy {
    const text = JSON.stringify(policy);
    const known = this.#policies.get(text);
    if (known) return known;
    this.#policies.set(text, policy);
    this.#bytes += heapBytesOf([text, policy]);
    return policy;
  }
}

function hasSameText(a: ProblemSnapshot, b: ProblemSnapshot): boolean {
  const isSameHypothesis = a.lhsName === b.lhsName && a.lhsText === b.lhsText;
  return isSameHypothesis && a.rhsName === b.rhsName && a.rhsText === b.rhsText && a.isCustom === b.isCustom;
}
