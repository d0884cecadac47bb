import { type Problem, problemSetId, problemsResource } from "../api/lists.ts";
import { readWhole } from "../api/pages.ts";
import { monotonicNow } from "../base/clock.ts";
import { isFault } from "../base/fault.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import type { Reads } from "./reads.ts";

const FRESH_MS = 3_600_000;

/** Whole problem sets, from the cache if they were read in the last hour. */
export class ProblemSetLoader {
  readonly #loader = loaderOf((setId: string) => this.#find(setId));

  constructor(
    private readonly operation: Operation,
    private readonly reads: Reads,
  ) {}

  load(setId: string): Promise<Problem[]> {
    return this.#loader.load(problemSetId(setId));
  }

  async #find(setId: string): Promise<Problem[]> {
    const { cache } = this.operation.caller().archive;
    const cached = cache.get("problemSet", setId);
    if (cached && monotonicNow() - cached.readAt < FRESH_MS && (await this.#keyWorks()))
      return cached.problems;
    const { items } = await readWhole((cursor) => this.reads.send(problemsResource(setId, cursor)));
    cache.set("problemSet", setId, { problems: items, readAt: monotonicNow() });
    return items;
  }

  /** A key may be allowed to read sets and not its usage, so after a 403 the set itself is read. */
  #keyWorks(): Promise<boolean> {
    return this.reads.keyWorks().catch((error: unknown) => {
      if (isFault(error, "FORBIDDEN")) return false;
      throw error;
    });
  }
}
