import { isFinal, type Run, runResource } from "../api/run.ts";
import type { Part, PartValues } from "../api/run-parts.ts";
import type { MaybePromise } from "../base/maybe-promise.ts";
import type { Need } from "../limits/field-cost.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import type { Reads } from "./reads.ts";
import type { ResultsLoader } from "./results-loader.ts";

const PARTS = ["solver", "problems", "problemIds"] as const satisfies Part[];

/** What the operation wants of one Run, and the parts of it that it holds. */
interface Wanted {
  needs: Set<Need>;
  parts: { [Which in Part]?: PartValues[Which] | Error };
  solverCode?: string;
  reread?: Promise<unknown>;
}

/** Runs, from the archive when that is right and else from the API. Of each answer it holds only the parts needed. */
export class RunLoader {
  readonly #wanted = new Map<string, Wanted>();
  readonly #listed = new Set<string>();
  readonly #loader = loaderOf((runId: string) => this.#find(runId), String);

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

  /** The part that came with the Run, or a kept one, or else at the cost of another call. */
  part<Which extends Part>(runId: string, part: Which): MaybePromise<PartValues[Which]> {
    const wanted = this.#wantedOf(runId);
    const held: PartValues[Which] | Error | undefined =
      wanted.parts[part] ?? this.operation.caller().archive.part(runId, part);
    if (held instanceof Error) throw held;
    if (held !== undefined) return held;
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

  async #find(runId: string): Promise<Run> {
    const { archive } = this.operation.caller();
    const { needs, parts } = this.#wantedOf(runId);
    const isListed = this.#listed.has(runId);
    const remembered = archive.run(runId, isListed);
    const stored = !remembered && isListed && archive.hasDisk ? await archive.restore(runId) : undefined;
    if (stored) parts.problemIds = stored.problemIds;
    const kept = remembered ?? stored?.run;
    const isEnough =
      kept &&
      PARTS.every((part) => !needs.has(part) || (parts[part] ?? archive.part(runId, part)) !== undefined);
    const reading = isEnough ? undefined : this.#read(runId);
    if (needs.has("results")) this.results.start(runId, kept);
    if (reading) return reading;

    // A 404 for its results may take the Run off the archive in the meantime.
    const served = (await this.reads.keyWorks()) && (remembered ? archive.run(runId, isListed) : kept);
    if (!served) return this.#read(runId);
    this.operation.metrics.callsSaved("finished_run", 1);
    return served;
  }

  async #read(runId: string): Promise<Run> {
    const answer = await this.reads.send(runResource(runId));
    const { archive } = this.operation.caller();
    const { needs, parts } = this.#wantedOf(runId);
    for (const part of PARTS) {
      if (!needs.has(part)) continue;
      try {
        Object.assign(parts, { [part]: answer.parts[part] });
        // A subscription's later events come with no parts, and find them there.
        if (isFinal(answer.run) ? part === "solver" : this.operation.isWatcher)
          archive.keepPart(answer, part);
      } catch (error) {
        parts[part] = error as Error;
        archive.dropRun(runId);
      }
    }
    return answer.run;
  }
}
