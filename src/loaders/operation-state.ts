import type { GraphQLResolveInfo } from "graphql";
import { JUST_THE_SUMMARY, type Need, planAt } from "../limits/field-cost.ts";
import { LIMITS } from "../limits/limits.ts";
import { answerTooLarge } from "../limits/operation-cost.ts";
import type { Operation } from "./operation.ts";
import { ProblemSetLoader } from "./problem-set-loader.ts";
import { Reads } from "./reads.ts";
import { ResultsLoader } from "./results-loader.ts";
import { RunLoader } from "./run-loader.ts";
import { Account } from "./scan/account.ts";

/** The DataLoaders of one query, one mutation or one event. Resolvers reach them only through `Loaders`. */
export class OperationState {
  reads: Reads;
  #runs: RunLoader | undefined;
  #results: ResultsLoader | undefined;
  #problemSets: ProblemSetLoader | undefined;
  #account: Account | undefined;
  #countedBytes = 0;

  constructor(readonly operation: Operation) {
    this.reads = new Reads(operation);
  }

  get runs(): RunLoader {
    this.#runs ??= new RunLoader(this.operation, this.reads, this.results);
    return this.#runs;
  }

  get results(): ResultsLoader {
    this.#results ??= new ResultsLoader(this.operation, this.reads);
    return this.#results;
  }

  get problemSets(): ProblemSetLoader {
    this.#problemSets ??= new ProblemSetLoader(this.operation, this.reads);
    return this.#problemSets;
  }

  get account(): Account {
    this.#account ??= new Account(this);
    return this.#account;
  }

  /** Adds a list's items to the estimate of the answer, once their number is known. Gives the error if it is too large. */
  countItems(info: GraphQLResolveInfo, count: number): Error | undefined {
    const { hasScan, plan, answerBytes } = this.operation.cost;
    const itemBytes = hasScan && planAt(plan, info.path)?.itemBytes;
    if (!itemBytes) return undefined;
    this.#countedBytes += count * itemBytes;
    const estimate = answerBytes + this.#countedBytes;
    return estimate > LIMITS.answerBytes ? answerTooLarge(estimate) : undefined;
  }

  /** What this field's selections need of its Runs. */
  needsAt(info: GraphQLResolveInfo | undefined): ReadonlySet<Need> {
    return (info && planAt(this.operation.cost.plan, info.path)?.needs) ?? JUST_THE_SUMMARY;
  }

  /** Drops all that has been read, so that whatever is loaded next comes from a new call. */
  clear(): void {
    this.reads.clear();
    this.#runs = undefined;
    this.#results = undefined;
    this.#problemSets = undefined;
    this.#account = undefined;
  }

  /** Starts afresh for a subscription's next event, which has its own count of calls. */
  renew(): void {
    this.clear();
    this.reads = new Reads(this.operation);
  }
}
