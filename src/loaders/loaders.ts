import type { GraphQLResolveInfo } from "graphql";
import { type HistoryPage, historyResource, type Problem, type ResultRow } from "../api/lists.ts";
import { cleanId } from "../api/resource.ts";
import type { Run } from "../api/run.ts";
import type { ProblemSnapshot } from "../api/run-shape.ts";
import { type Usage, usageResource } from "../api/usage.ts";
import type { MaybePromise } from "../base/maybe-promise.ts";
import type { Created } from "../caller/creations/creations.ts";
import type { Need } from "../limits/field-cost.ts";
import type { RunResult } from "../rules/run-result.ts";
import { type Creation, createRun } from "./create-run.ts";
import { Feeds } from "./feeds.ts";
import type { OperationState } from "./operation-state.ts";
import type { Account } from "./scan/account.ts";
import type { ArchiveStatus } from "./scan/cost.ts";
import { syncArchive } from "./scan/sync.ts";

/**
 * All that a resolver can read, as `context.loaders`. Every method uses the caller's key, shares its calls with
 * the rest of the operation, and counts against the operation's limits.
 */
export class Loaders {
  readonly #state: OperationState;

  /** @internal */
  constructor(state: OperationState) {
    this.#state = state;
  }

  /** Credits and quotas, fresh from the API. */
  usage(): Promise<Usage> {
    return this.#state.reads.load(usageResource);
  }

  /** One page of Run ids, newest first. */
  async history(size: number, cursor?: string): Promise<HistoryPage> {
    const { reads, runs } = this.#state;
    const page = await reads.load(historyResource(size, cursor));
    runs.noteListed(page.items);
    return page;
  }

  /** Fails with NOT_FOUND for a missing Run. Given `needs`, it reads those beside the Run and not after it. */
  run(runId: string, needs: ReadonlySet<Need> = this.needsAt(undefined)): Promise<Run> {
    return this.#state.runs.load(cleanId(runId, "A Run id"), needs);
  }

  /** What the selections below a field need of its Runs. */
  needsAt(info: GraphQLResolveInfo | undefined): ReadonlySet<Need> {
    return this.#state.needsAt(info);
  }

  /** All of a Run's results. */
  results(run: Run): Promise<RunResult[]> {
    return this.#state.results.load(run);
  }

  /** A result's text: its `errorSnippet`, and the API's whole `record`. */
  row(result: RunResult): MaybePromise<ResultRow> {
    return this.#state.results.row(result);
  }

  /** A Run's problems, in its order. */
  problems(run: Run): MaybePromise<ProblemSnapshot[]> {
    return this.#state.runs.part(run.askedId, "problems");
  }

  problemIds(run: Run): MaybePromise<string[]> {
    return this.#state.runs.part(run.askedId, "problemIds");
  }

  /** A Run's solver, which can be 500 KB. */
  solverCode(run: Run): Promise<string> {
    return this.#state.runs.solverCode(run.askedId);
  }

  /** Every problem of a set. */
  problemSet(setId: string): Promise<Problem[]> {
    return this.#state.problemSets.load(setId);
  }

  /** Questions about the whole history. */
  get account(): Account {
    return this.#state.account;
  }

  /** Fills the archive, and gives its status after each step. */
  syncArchive(): AsyncIterable<ArchiveStatus> {
    return syncArchive(this.#state.operation);
  }

  /** Gives a list field's items, unless they make the answer too large. Below `account`, only now is that known. */
  withinLimit<Item>(info: GraphQLResolveInfo, items: readonly Item[]): MaybePromise<readonly Item[]> {
    const refusal = this.#state.countItems(info, items.length);
    // Not thrown: after an item that throws, Yoga leaves the rejections of the list's earlier items unhandled.
    return refusal ? Promise.reject(refusal) : items;
  }

  /** Spends credits, once however often the request is sent. Whatever is read after it comes from a new call. */
  createRun(creation: Creation): Promise<Created> {
    return createRun(this.#state, creation);
  }

  /** The sources of subscriptions. */
  get feeds(): Feeds {
    return new Feeds(this.#state);
  }
}
