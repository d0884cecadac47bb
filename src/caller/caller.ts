import type { ApiClient, NewRun, Tries } from "../api/client.ts";
import { isPrivate, type Resource } from "../api/resource.ts";
import { Cancellation } from "../base/cancellation.ts";
import { isFault } from "../base/fault.ts";
import type { Metrics } from "../base/metrics.ts";
import { LIMITS } from "../limits/limits.ts";
import type { Archive } from "./archive/archive.ts";
import type { CallBudget } from "./call-budget.ts";
import type { Created, Intent, Ledger, Submission } from "./creations/creations.ts";
import type { NewRuns } from "./creations/new-runs.ts";
import { type QueueServices, ReadQueue } from "./read-queue.ts";
import { SharedReads } from "./shared-reads.ts";
import { Watchers } from "./watch/watchers.ts";

/** A solver is held as the request's text, as our own JSON, and as the bytes that go out. */
const BYTES_PER_SOLVER_CHARACTER = 5;

export interface CallerServices extends QueueServices {
  api: ApiClient;
  metrics: Metrics;
  pollIntervalMs: number;
}

/** What a key has from one operation to the next. */
export interface KeyState {
  budget: CallBudget;
  newRuns: NewRuns;
  archive: Archive;
  ledger: Ledger;
}

/** Who is waiting for a read. */
export interface Reader {
  cancellation: Cancellation;
  /** Whether the call comes out of the watchers' half of the budget. */
  isWatcher: boolean;
  /** Whether it is one of its operation's first reads. */
  isEarly: boolean;
  /** Reads share a call only with the same stage, so that none joins a call from before what it knows. */
  stage?: string;
}

/** The API as one key sees it, and all that is shared among that key's operations. */
export class Caller {
  readonly archive: Archive;
  readonly newRuns: NewRuns;
  readonly #key: string;
  readonly #budget: CallBudget;
  readonly #ledger: Ledger;
  readonly #reads: SharedReads;
  readonly #queue: ReadQueue;
  #watchers: Watchers | undefined;
  #hasBeenAccepted = false;
  /** Each success earns one back, so an API that is down is not called three times as often. */
  #retriesLeft: number = LIMITS.retriesPerKey;

  constructor(
    key: string,
    state: KeyState,
    private readonly services: CallerServices,
  ) {
    this.#key = key;
    ({ budget: this.#budget, ledger: this.#ledger, archive: this.archive, newRuns: this.newRuns } = state);
    this.#reads = new SharedReads(services.metrics);
    this.#queue = new ReadQueue(key, this.#budget, services);
  }

  get watchers(): Watchers {
    this.#watchers ??= new Watchers(this.#budget, {
      ...this.services,
      newRuns: this.newRuns,
      poll: (resource, cancellation) => this.read(resource, { cancellation, isWatcher: true, isEarly: true }),
    });
    return this.#watchers;
  }

  /** Times are epoch milliseconds. */
  status() {
    return { ...this.#budget.status(), nextPollAt: null, failingSince: null, ...this.#watchers?.status() };
  }

  /** Always from the API. */
  read<Value>(resource: Resource<Value>, reader: Reader): Promise<Value> {
    const name = reader.stage ? `${resource.path} ${reader.stage}` : resource.path;
    return this.#reads.join(name, reader.cancellation, (flight, isCurrent) =>
      this.#queue.run(flight, reader.isEarly, async () => {
        try {
          const value = await this.services.api.read(resource, this.#key, flight, this.#triesFor(reader));
          this.#hasBeenAccepted = true;
          if (this.#retriesLeft < LIMITS.retriesPerKey) this.#retriesLeft++;
          this.archive.onAnswer(resource, value);
          // Watchers hear of every answer, not only of their own polls: it has been paid for.
          if (isCurrent()) this.#watchers?.publish(resource, value);
          return value;
        } catch (error) {
          this.#onError(error, resource);
          throw error;
        }
      }),
    );
  }

  /** Goes round the key's queue and its budget, which are about reads. */
  createRun(input: NewRun, intent: Intent, submission: Submission): Promise<Created> {
    return this.#ledger.once(input, intent, submission, async () => {
      const { api, pools, timeoutMs } = this.services;
      // Claims of its own, since it goes on when its client has left.
      const sending = new Cancellation();
      try {
        const bytes = BYTES_PER_SOLVER_CHARACTER * input.solverCode.length;
        await pools.bytesInFlight.claim(this.#key, sending).add(bytes, timeoutMs);
        await pools.callsInFlight.claim(this.#key, sending).add(1, timeoutMs);
        const runId = await api.createRun(input, this.#key);
        this.newRuns.add(runId);
        return runId;
      } catch (error) {
        this.#onError(error);
        throw error;
      } finally {
        sending.cancel();
        this.#reads.outdateAll();
        this.#watchers?.refreshAccount();
      }
    });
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

  #triesFor({ isWatcher, isEarly }: Reader): Tries {
    return {
      begin: () => {
        const spend = this.#budget.spend(isWatcher);
        return (answered) => {
          this.#budget.end(spend, answered);
          if (answered) this.#queue.noteAnswer();
          this.#watchers?.pacer.review();
        };
      },
      mayRetry: () => {
        if (this.#retriesLeft === 0 || !this.#queue.mayRetry(isEarly)) return false;
        this.#retriesLeft--;
        return true;
      },
    };
  }
}
