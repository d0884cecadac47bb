import type { ApiClient, NewRun, TryObserver } from "../api/client.ts";
import { refusesKey } from "../api/refusals.ts";
import type { Resource } from "../api/resource.ts";
import { type Run, runResource, withoutBulk } from "../api/run.ts";
import type { Cancellation } from "../base/cancellation.ts";
import { Fault, isFault } from "../base/fault.ts";
import type { Metrics } from "../base/metrics.ts";
import type { CallBudget } from "./call-budget.ts";
import type { Shelf } from "./finished-runs.ts";
import { ReadQueue } from "./read-queue.ts";
import { SharedReads } from "./shared-reads.ts";
import { PollPacer } from "./watch/poll-pacer.ts";
import { Watchers } from "./watch/watchers.ts";

export interface CallerServices {
  api: ApiClient;
  metrics: Metrics;
  pollIntervalMs: number;
}

/** Who is waiting for a read. */
export interface Reader {
  cancellation: Cancellation;
  /** Whether the call comes out of the watchers' half of the budget. */
  isWatcher: boolean;
  /** Whether it needs a Run's solver or problems. */
  selectsBulk?: boolean;
}

/** The API as one key sees it, and all that is shared among that key's operations. */
export class Caller {
  readonly #key: string;
  readonly #reads: SharedReads;
  readonly #queue = new ReadQueue();
  #pacer: PollPacer | undefined;
  #watchers: Watchers | undefined;

  constructor(
    key: string,
    private readonly budget: CallBudget,
    private readonly shelf: Shelf,
    private readonly services: CallerServices,
  ) {
    this.#key = key;
    this.#reads = new SharedReads(services.metrics);
  }

  get watchers(): Watchers {
    this.#pacer ??= new PollPacer(this.budget);
    this.#watchers ??= new Watchers({
      ...this.services,
      pacer: this.#pacer,
      poll: (resource, cancellation) => this.read(resource, { cancellation, isWatcher: true }),
    });
    return this.#watchers;
  }

  /** Always from the API. */
  read<Value>(resource: Resource<Value>, reader: Reader): Promise<Value> {
    return this.#reads.join(resource.path, reader.cancellation, async (cancellation, isCurrent) => {
      try {
        this.budget.assertNotSpent();
        const value = await this.#queue.run(cancellation, () =>
          this.services.api.read(resource, this.#key, cancellation, () => this.#countTry(reader.isWatcher)),
        );
        if (resource.route === "run" && resource.runId) this.shelf.offer(resource.runId, value as Run);
        // Watchers hear of every answer, not only of their own polls: it has been paid for.
        if (isCurrent()) this.#watchers?.publish(resource, value);
        return value;
      } catch (error) {
        if (refusesKey(error)) this.shelf.dropAll();
        if (resource.runId && error instanceof Fault && error.details.upstreamStatus === 404) {
          this.shelf.drop(resource.runId);
        }
        throw error;
      }
    });
  }

  /** From memory when the Run is kept and `proveKey`, a call to the API, shows that the key still works. */
  async run(runId: string, reader: Reader, proveKey: () => Promise<unknown>): Promise<Run> {
    if (this.shelf.get(runId)) {
      try {
        await proveKey();
        const kept = this.shelf.get(runId);
        if (kept) {
          this.services.metrics.callsSaved("finished_run", 1);
          return kept;
        }
      } catch (error) {
        if (refusesKey(error)) throw error;
      }
    }
    const run = await this.read(runResource(runId), reader);
    return reader.selectsBulk ? run : withoutBulk(run);
  }

  /** Goes round the queue and the budget, which are about reads. */
  async createRun(input: NewRun): Promise<string> {
    try {
      return await this.services.api.createRun(input, this.#key);
    } catch (error) {
      // A 403 here may only mean that the key can't write.
      if (isFault(error, "UNAUTHENTICATED")) this.shelf.dropAll();
      throw error;
    } finally {
      this.#reads.outdateAll();
      this.#watchers?.refreshUsage();
    }
  }

  #countTry(isForWatcher: boolean): ReturnType<TryObserver> {
    const spend = this.budget.spend(isForWatcher);
    return (answered) => {
      this.budget.settle(spend, answered);
      if (answered) this.#queue.noteAnswer();
      this.#pacer?.review();
    };
  }
}
