import type { ApiClient, NewRun, Tries } from "../api/client.ts";
import { isPrivate, type Resource } from "../api/resource.ts";
import { Cancellation } from "../base/cancellation.ts";
import { isFault } from "../base/fault.ts";
import type { Metrics } from "../base/metrics.ts";
import type { Archive } from "./archive/archive.ts";
import type { CallBudget } from "./call-budget.ts";
import type { Created, Creation, Creations } from "./creations/creations.ts";
import type { NewRuns } from "./creations/new-runs.ts";
import { type QueuedRead, type QueueServices, ReadQueue } from "./read-queue.ts";
import type { RetryAllowance } from "./retry-allowance.ts";
import { SharedReads } from "./shared-reads.ts";
import { Watchers } from "./watch/watchers.ts";

/** A solver is held as the request's text, as our own JSON, and as the bytes that go out. */
const BYTES_PER_SOLVER_CHARACTER = 5;

export interface CallerServices extends QueueServices {
  api: ApiClient;
  metrics: Metrics;
  pollIntervalMs: number;
  creations: Creations;
}

/** What a key has from one operation to the next. */
export interface KeyState {
  budget: CallBudget;
  retries: RetryAllowance;
  newRuns: NewRuns;
  archive: Archive;
}

/** Who is waiting for a read. */
export interface Reader {
  cancellation: Cancellation;
  /** Whether the call comes out of the watchers' half of the budget. */
  isWatcher: boolean;
  /** Whether it is one of its operation's first reads, which go ahead of the rest. */
  isEarly: boolean;
  /** Only reads of the same stage share a call. Otherwise a finished Run could get results from before its end. */
  stage?: string;
}

/** The API as one key sees it, and all that is shared among that key's operations. */
export class Caller {
  readonly archive: Archive;
  readonly newRuns: NewRuns;
  readonly #key: string;
  readonly #budget: CallBudget;
  readonly #retries: RetryAllowance;
  readonly #reads: SharedReads;
  readonly #queue: ReadQueue;
  #watchers: Watchers | undefined;
  #hasBeenAccepted = false;

  constructor(
    key: string,
    state: KeyState,
    private readonly services: CallerServices,
  ) {
    this.#key = key;
    this.archive = state.archive;
    this.newRuns = state.newRuns;
    this.#budget = state.budget;
    this.#retries = state.retries;
    this.#queue = new ReadQueue(key, this.#budget, services);
    this.#reads = new SharedReads(this.#queue, services.metrics);
  }

  get watchers(): Watchers {
    this.#watchers ??= new Watchers(this.#budget, {
      ...this.services,
      newRuns: this.newRuns,
      poll: (resource, cancellation, isWatcher) =>
        this.read(resource, { cancellation, isWatcher, isEarly: true }),
    });
    return this.#watchers;
  }

  get isKnownToWork(): boolean {
    return this.#hasBeenAccepted || this.#budget.window !== undefined;
  }

  /** Times are epoch milliseconds. */
  status() {
    return { ...this.#budget.status(), nextPollAt: null, failingSince: null, ...this.#watchers?.status() };
  }

  /** Always from the API. */
  read<Value>(resource: Resource<Value>, reader: Reader): Promise<Value> {
    const name = reader.stage ? `${resource.path} ${reader.stage}` : resource.path;
    return this.#reads.join(name, reader, async (flight, isCurrent) => {
      try {
        const tries = this.#triesFor(flight, reader.isWatcher);
        const value = await this.services.api.read(resource, this.#key, flight.cancellation, tries);
        this.#hasBeenAccepted = true;
        this.#retries.noteSuccess();
        this.archive.onAnswer(resource, value);
        // Watchers get every answer, not only those to their own polls, which saves them a call.
        if (isCurrent()) this.#watchers?.publish(resource, value);
        return value;
      } catch (error) {
        this.#onError(error, resource);
        throw error;
      }
    });
  }

  async createRun(creation: Creation): Promise<Created> {
    const created = await this.services.creations.once(this.#key, creation, (extendDeadline) =>
      this.#send(creation.input, extendDeadline),
    );
    // A replay may be the first that this process hears of a Run that another has just created.
    if (this.newRuns.add(created.runId, Date.now() - created.createdAt)) this.#afterCreation(created.runId);
    return created;
  }

  /** The key's queue and call budget are for reads, so neither holds up a creation. */
  async #send(input: NewRun, extendDeadline: () => Promise<void>): Promise<string> {
    const { api, pools, timeoutMs } = this.services;
    // Its claims are not the request's, since it goes on when its client has left.
    const sending = new Cancellation();
    try {
      const bytes = BYTES_PER_SOLVER_CHARACTER * input.solverCode.length;
      await pools.bytesInFlight.claim(this.#key, sending).add(bytes, timeoutMs);
      await extendDeadline();
      await pools.callsInFlight.claim(this.#key, sending).add(1, timeoutMs);
      await extendDeadline();
      const runId = await api.createRun(input, this.#key);
      this.newRuns.add(runId);
      this.#afterCreation(runId);
      return runId;
    } catch (error) {
      this.#onError(error);
      this.#afterCreation(undefined);
      throw error;
    } finally {
      sending.cancel();
    }
  }

  #afterCreation(runId: string | undefined): void {
    this.#reads.outdateAll();
    this.#watchers?.noteCreation(runId);
  }

  #onError(error: unknown, resource?: Resource<unknown>): void {
    this.archive.onError(error, resource);
    if (isFault(error, "UNAUTHENTICATED")) {
      this.#queue.refuseUnsent(error);
    } else if (isFault(error, "FORBIDDEN")) {
      // After a success, or on a creation or a problem set, a 403 may be about that one thing and not the key.
      if (resource && isPrivate(resource) && !this.#hasBeenAccepted) this.#queue.refuseUnsent(error);
    }
  }

  #triesFor(flight: QueuedRead, isWatcher: boolean): Tries {
    return {
      begin: () => {
        const spend = this.#budget.spend(isWatcher);
        return (answered) => {
          this.#budget.end(spend, answered);
          if (answered) this.#queue.noteAnswer();
          this.#watchers?.pacer.review();
        };
      },
      mayRetry: () => this.#queue.mayRetry(flight) && this.#retries.tryTake(),
    };
  }
}
