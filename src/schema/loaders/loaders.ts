import type DataLoader from "dataloader";
import type { GraphQLResolveInfo } from "graphql";
import type { NewRun } from "../../api/client.ts";
import {
  type HistoryPage,
  historyResource,
  type Problem,
  problemSetId,
  problemsResource,
} from "../../api/lists.ts";
import { readWhole } from "../../api/pages.ts";
import { cleanId, type Resource } from "../../api/resource.ts";
import type { Run } from "../../api/run.ts";
import type { ProblemSnapshot } from "../../api/run-shape.ts";
import { type Usage, usageResource } from "../../api/usage.ts";
import { isFault } from "../../base/fault.ts";
import type { MaybePromise } from "../../base/maybe-promise.ts";
import type { Created, Intent } from "../../caller/create/creations.ts";
import { JUST_THE_SUMMARY, type Need, planAt } from "../field-cost.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";
import { Reads } from "./reads.ts";
import { type Results, ResultsLoader } from "./results-loader.ts";
import { RunLoader } from "./run-loader.ts";

/** All that resolvers read, with the caller's key, for one query, one mutation or one event of a subscription. */
export class Loaders {
  readonly reads: Reads;
  #runLoader: RunLoader | undefined;
  #resultsLoader: ResultsLoader | undefined;
  #problemSets: DataLoader<string, Problem[], string> | undefined;
  #solverTexts: Map<Buffer, string> | undefined;

  constructor(readonly operation: Operation) {
    this.reads = new Reads(operation);
  }

  get runs(): RunLoader {
    this.#runLoader ??= new RunLoader(this.operation, this.reads, () => this.#results);
    return this.#runLoader;
  }

  get #results(): ResultsLoader {
    this.#resultsLoader ??= new ResultsLoader(this.operation, this.reads);
    return this.#resultsLoader;
  }

  /** What this field's selections need of its Runs. */
  needsAt(info: GraphQLResolveInfo | undefined): ReadonlySet<Need> {
    return (info && planAt(this.operation.plan, info.path)?.needs) ?? JUST_THE_SUMMARY;
  }

  load<Value>(resource: Resource<Value>): Promise<Value> {
    return this.reads.load(resource);
  }

  usage(): Promise<Usage> {
    return this.load(usageResource);
  }

  async history(size: number, cursor?: string): Promise<HistoryPage> {
    const page = await this.load(historyResource(size, cursor));
    this.runs.noteListed(page.items);
    return page;
  }

  /** With the resolver's `info`, what its selections need is read beside the Run and not after it. */
  run(runId: string, info?: GraphQLResolveInfo): Promise<Run> {
    return this.runs.load(cleanId(runId, "A Run id"), this.needsAt(info));
  }

  async runOrNull(runId: string, info?: GraphQLResolveInfo): Promise<Run | null> {
    try {
      return await this.run(runId, info);
    } catch (error) {
      if (isFault(error, "NOT_FOUND")) return null;
      throw error;
    }
  }

  results(run: Run): Promise<Results> {
    return this.#results.load(run);
  }

  problems(run: Run): MaybePromise<ProblemSnapshot[]> {
    return this.runs.part(run.askedId, "problems");
  }

  problemIds(run: Run): MaybePromise<string[]> {
    return this.runs.part(run.askedId, "problemIds");
  }

  async solverCode(run: Run): Promise<string> {
    const solver = await this.runs.part(run.askedId, "solver");
    if (typeof solver === "string") return solver;
    this.#solverTexts ??= new Map();
    const text: string = this.#solverTexts.get(solver) ?? JSON.parse(solver.toString());
    this.#solverTexts.set(solver, text);
    return text;
  }

  problemSet(setId: string): Promise<Problem[]> {
    this.#problemSets ??= loaderOf((id: string) => this.#findProblemSet(id), String);
    return this.#problemSets.load(problemSetId(setId));
  }

  /** Whatever is read after it comes from a new call. */
  async createRun(input: NewRun, intent: Intent): Promise<Created> {
    const { operation } = this;
    try {
      this.reads.count();
      return await operation.caller().createRun(input, intent, operation);
    } catch (error) {
      throw this.reads.heed(error);
    } finally {
      this.forget();
    }
  }

  forget(): void {
    this.reads.forget();
    this.#runLoader = undefined;
    this.#resultsLoader = undefined;
    this.#problemSets = undefined;
    this.#solverTexts = undefined;
  }

  async #findProblemSet(setId: string): Promise<Problem[]> {
    const { shelf } = this.operation.caller();
    const kept = shelf.problemSet(setId);
    if (kept && (await this.reads.keyWorks())) return kept;
    const { items } = await readWhole((cursor) => this.reads.send(problemsResource(setId, cursor)));
    shelf.keepProblemSet(setId, items);
    return items;
  }
}
