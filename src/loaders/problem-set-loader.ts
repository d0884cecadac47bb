import { type Problem, problemSetId, problemsResource } from "../api/lists.ts";
import { readWhole } from "../api/pages.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import type { Reads } from "./reads.ts";

/** Whole problem sets, from the cache if they were read in the last hour. */
export class ProblemSetLoader {
  readonly #loader = loaderOf((setId: string) => this.#find(setId), String);

  constructor(
    private readonly operation: Operation,
    private readonly reads: Reads,
  ) {}

  load(setId: string): Promise<Problem[]> {
    return this.#loader.load(problemSetId(setId));
  }

  async #find(setId: string): Promise<Problem[]> {
    const { archive } = this.operation.caller();
    const cached = archive.problemSet(setId);
    if (cached && (await this.reads.keyWorks())) return cached;
    const { items } = await readWhole((cursor) => this.reads.send(problemsResource(setId, cursor)));
    archive.keepProblemSet(setId, items);
    return items;
  }
}
