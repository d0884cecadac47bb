import type { HistoryPage, Problem, ResultRow } from "../../api/lists.ts";
import type { Resource } from "../../api/resource.ts";
import { isFinal, isFinished, type Run, type RunAnswer } from "../../api/run.ts";
import type { Part, PartValues } from "../../api/run-parts.ts";
import { isFault } from "../../base/fault.ts";
import type { OwnDisk } from "./disk.ts";
import type { Kept, OwnMemory } from "./memory.ts";

const FRESH_MS = 3_600_000;

/** Equal for two states of a Run when its results can't differ between them. */
export function stageOf(run: Run): string {
  return `${run.progress.completedProblems} ${isFinished(run) ? "finished" : "active"}`;
}

/** What one key keeps of the API's answers. Whoever serves from it must first see that the key still works. */
export class Archive {
  constructor(
    private readonly memory: OwnMemory,
    private readonly disk: OwnDisk | undefined,
  ) {}

  get hasDisk(): boolean {
    return this.disk !== undefined;
  }

  onAnswer({ route }: Resource<unknown>, value: unknown): void {
    if (route === "run") this.#keepRun(value as RunAnswer);
    if (route !== "history") return;
    for (const runId of (value as HistoryPage).items) {
      const summary = this.memory.get("summary", runId);
      if (summary) summary.seenAt = Date.now();
    }
  }

  /** A Run may be deleted elsewhere, so one that no history has just listed is served only for an hour. */
  run(runId: string, isListed: boolean): Run | undefined {
    const summary = this.memory.get("summary", runId);
    return summary && (isListed || Date.now() - summary.seenAt < FRESH_MS) ? summary.run : undefined;
  }

  /** For a Run that is known to exist. What is found goes back into memory. */
  async restore(runId: string) {
    const stored = await this.disk?.read(runId);
    if (!stored) return undefined;
    const { run, problemIds, results } = stored;
    this.memory.set("summary", runId, { run, problemIds, seenAt: Date.now() });
    if (results) this.memory.set("results", runId, { rows: results, stage: stageOf(run) });
    return stored;
  }

  part<Which extends Part>(runId: string, part: Which): PartValues[Which] | undefined;
  part(runId: string, part: Part) {
    if (part !== "problemIds") return this.memory.get(part, runId);
    const problemIds = this.memory.get("summary", runId)?.problemIds;
    return problemIds ?? this.memory.get("problems", runId)?.map(({ problemId }) => problemId);
  }

  /** A Run's inputs never change, so they are right at any stage of its life. */
  keepPart({ run, parts }: RunAnswer, part: Part): void {
    const kind = part === "solver" ? part : "problems";
    const value = parts[kind];
    // A copy, because the solver is a view of the API's whole answer.
    this.memory.set(kind, run.askedId, Buffer.isBuffer(value) ? Buffer.from(value) : value);
  }

  results(runId: string): Kept["results"] | undefined {
    return this.memory.get("results", runId);
  }

  keepResults(run: Run, rows: ResultRow[]): void {
    this.memory.set("results", run.askedId, { rows, stage: stageOf(run) });
    if (isFinal(run)) this.disk?.addResults(run.askedId, rows);
  }

  problemSet(setId: string): Problem[] | undefined {
    const set = this.memory.get("problemSet", setId);
    return set && Date.now() - set.readAt < FRESH_MS ? set.problems : undefined;
  }

  keepProblemSet(setId: string, problems: Problem[]): void {
    this.memory.set("problemSet", setId, { problems, readAt: Date.now() });
  }

  dropRun(runId: string): void {
    for (const kind of ["summary", "results", "problems", "solver"] as const) this.memory.delete(kind, runId);
    this.disk?.delete(runId);
  }

  onError(error: unknown, resource?: Resource<unknown>): void {
    if (isFault(error, "NOT_FOUND") && resource?.runId) this.dropRun(resource.runId);
    if (!isFault(error, "UNAUTHENTICATED") || !error.details.isFromApi) return;
    this.memory.clear();
    this.disk?.clear();
  }

  #keepRun(answer: RunAnswer): void {
    const { run, parts } = answer;
    if (!isFinal(run)) return;
    try {
      // They must be decoded for their ids anyway. The solver is kept only by one who selects it.
      this.keepPart(answer, "problems");
    } catch (error) {
      // A damaged part fails the fields that select it, and no others.
      if (isFault(error, "UPSTREAM_INVALID_RESPONSE")) return;
      throw error;
    }
    const { problemIds } = parts;
    this.memory.set("summary", run.askedId, { run, problemIds, seenAt: Date.now() });
    this.disk?.add(run, problemIds);
  }
}
