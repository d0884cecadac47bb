import { isFinal, isFinished, type Run, runResource } from "../api/run.ts";
import type { Part, PartValues } from "../api/run-parts.ts";
import { monotonicNow } from "../base/clock.ts";
import type { MaybePromise } from "../base/maybe-promise.ts";
import { type ArchivedRun, problemsOf } from "../caller/archive/run-index.ts";
import type { Need } from "../limits/field-cost.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import type { Reads } from "./reads.ts";
import type { ResultsLoader } from "./results-loader.ts";

const PARTS = ["solver", "problems", "problemIds"] as const satisfies Part[];
/** A Run may be deleted elsewhere, so one that is asked for by id alone is read again after this long. */
const FRESH_MS = 3_600_000;

/** What the operation wants of one Run, and the parts of it that it holds. */
interface Wanted {
  needs: Set<Need>;
  parts: { [Which in Part]?: PartValues[Which] | Error };
  /** Held here too, in case the key's archive is evicted before the operation ends. */
  archived?: ArchivedRun;
  solverCode?: string;
  reread?: Promise<unknown>;
}

export const isServable = (archived: ArchivedRun) => isFinal(archived.run) && !archived.mayBeRemoved;

/** Runs, from the archive when that is right and else from the API. Of each answer it holds only the parts needed. */
export class RunLoader {
  readonly #wanted = new Map<string, Wanted>();
  readonly #listed = new Set<string>();
  readonly #loader = loaderOf((runId: string) => this.#find(runId));

  constructor(
    private readonly operation: Operation,
    private readonly reads: Reads,
    private readonly results: ResultsLoader,
  ) {}

  load(runId: string, needs: Iterable<Need>): Promise<Run> {
    const wanted = this.#wantedOf(runId);
    for (const need of needs) wanted.needs.add(need);
    return this.#loader.load(runId);
  }

  /** The API has just listed these, so they exist. */
  noteListed(runIds: readonly string[]): void {
    for (const runId of runIds) this.#listed.add(runId);
  }

  /** What the archive has of a Run, in memory or from an earlier `restore`. */
  archived(runId: string): ArchivedRun | undefined {
    return this.operation.caller().archive.get(runId) ?? this.#wanted.get(runId)?.archived;
  }

  async restore(runId: string): Promise<ArchivedRun | undefined> {
    const archived = await this.operation.caller().archive.restore(runId);
    this.#wantedOf(runId).archived = archived;
    return archived;
  }

  /** The part that came with the Run, or an archived one, or else at the cost of another call. */
  part<Which extends Part>(runId: string, part: Which): MaybePromise<PartValues[Which]> {
    const held = this.#held(runId, part) as PartValues[Which] | Error | undefined;
    if (held instanceof Error) return Promise.reject(held);
    if (held !== undefined) return held;
    const wanted = this.#wantedOf(runId);
    wanted.needs.add(part);
    wanted.reread ??= this.#read(runId).then(() => {
      wanted.reread = undefined;
    });
    return wanted.reread.then(() => this.part(runId, part));
  }

  async solverCode(runId: string): Promise<string> {
    const solver = await this.part(runId, "solver");
    const wanted = this.#wantedOf(runId);
    wanted.solverCode ??= typeof solver === "string" ? solver : (JSON.parse(solver.toString()) as string);
    return wanted.solverCode;
  }

  #wantedOf(runId: string): Wanted {
    const wanted = this.#wanted.get(runId) ?? { needs: new Set(), parts: {} };
    this.#wanted.set(runId, wanted);
    return wanted;
  }

  #held(runId: string, part: Part): PartValues[Part] | Error | undefined {
    const own = this.#wanted.get(runId)?.parts[part];
    if (own !== undefined) return own;
    const { cache } = this.operation.caller().archive;
    if (part === "solver") return cache.get(part, runId);
    const archived = this.archived(runId);
    if (part === "problemIds")
      return archived?.problemIds ?? cache.get("problems", runId)?.map(({ problemId }) => problemId);
    const { parts } = this.#wantedOf(runId);
    parts.problems = (archived && problemsOf(archived)) ?? cache.get(part, runId);
    return parts.problems;
  }

  async #find(runId: string): Promise<Run> {
    const { needs } = this.#wantedOf(runId);
    const isListed = this.#listed.has(runId);
    // By id alone the disk saves no call, unless it has the results.
    const archived =
      this.archived(runId) ?? (isListed || needs.has("results") ? await this.restore(runId) : undefined);
    const isEnough = () =>
      archived &&
      isServable(archived) &&
      (isListed || monotonicNow() - archived.seenAt < FRESH_MS) &&
      PARTS.every((part) => !needs.has(part) || this.#held(runId, part) !== undefined);
    const reading = isEnough() ? undefined : this.#read(runId);
    if (needs.has("results")) this.results.start(runId, archived?.run);
    if (reading) return reading;

    // Its results may answer 404 in the meantime.
    if (!(await this.reads.keyWorks()) || !isEnough()) return this.#read(runId);
    this.operation.metrics.callsSaved("finished_run", 1);
    return (archived as ArchivedRun).run;
  }

  async #read(runId: string): Promise<Run> {
    const answer = await this.reads.send(runResource(runId));
    const { archive } = this.operation.caller();
    const { needs, parts } = this.#wantedOf(runId);
    for (const part of PARTS) {
      if (!needs.has(part)) continue;
      try {
        Object.assign(parts, { [part]: answer.parts[part] });
      } catch (error) {
        parts[part] = error as Error;
        // Nothing of a damaged answer is served again.
        archive.doubt(runId);
        continue;
      }
      // A Run's inputs never change. A subscription's later events come with no parts, and find them in the cache.
      if (part === "solver" && (this.operation.isWatcher || isFinal(answer.run))) {
        const { solver } = answer.parts;
        // A copy, because the solver is a view of the API's whole answer.
        archive.cache.set(part, runId, Buffer.isBuffer(solver) ? Buffer.from(solver) : solver);
      } else if (this.operation.isWatcher && !isFinished(answer.run)) {
        archive.cache.set("problems", runId, answer.parts.problems);
      }
    }
    return answer.run;
  }
}
