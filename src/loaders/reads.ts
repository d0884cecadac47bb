import type DataLoader from "dataloader";
import { refusesKey } from "../api/refusals.ts";
import { isPrivate, type Resource } from "../api/resource.ts";
import { usageResource } from "../api/usage.ts";
import { type Fault, isFault } from "../base/fault.ts";
import { LIMITS, limitExceeded } from "../limits/limits.ts";
import { loaderOf } from "./loader-of.ts";
import type { Operation } from "./operation.ts";

export const USUAL_LIMIT: { calls: number; reason: string } = {
  calls: LIMITS.operationCalls,
  reason: `An operation may make ${LIMITS.operationCalls} API calls`,
};

/** Every call of one operation or event. It counts them, and knows whether they show that the key works. */
export class Reads {
  #loader: DataLoader<Resource<unknown>, unknown, unknown> | undefined;
  /** Every call that has failed. A subscription sends an event again later if it had any. */
  readonly failures: unknown[] = [];
  /** A scan of the history may set a lower one. */
  limit = USUAL_LIMIT;
  #calls = 0;
  #keyRefusal: Fault | undefined;
  #isKeyAccepted = false;
  #search: Promise<void> | undefined;
  #privateReadsInFlight = 0;
  #onReadEnded: (() => void) | undefined;

  constructor(private readonly operation: Operation) {}

  /** Once, however often it is asked for. */
  load<Value>(resource: Resource<Value>): Promise<Value> {
    this.#loader ??= loaderOf(
      (wanted) => this.send(wanted),
      (wanted) => wanted.path,
    );
    return this.#loader.load(resource) as Promise<Value>;
  }

  /** For a loader that keeps less than the whole answer. */
  async send<Value>(resource: Resource<Value>, stage?: string): Promise<Value> {
    const { caller, cancellation, isWatcher } = this.operation;
    const weight = Number(isPrivate(resource));
    this.#privateReadsInFlight += weight;
    try {
      const isEarly = this.#calls < LIMITS.earlyReads;
      this.count();
      const { archive } = caller();
      const { revocations } = archive;
      const value = await caller().read(resource, { cancellation, isWatcher, isEarly, stage });
      if (weight > 0) {
        this.#isKeyAccepted = true;
        archive.onKeyAccepted(revocations);
      }
      return value;
    } catch (error) {
      throw this.onError(error);
    } finally {
      this.#privateReadsInFlight -= weight;
      this.#onReadEnded?.();
    }
  }

  /** Throws if the operation has no key, or the API has already refused it. */
  assertMayCall(): void {
    this.operation.caller();
    if (this.#keyRefusal) throw this.#keyRefusal;
  }

  /** Throws unless the operation may make one more call. */
  count(): void {
    this.assertMayCall();
    if (this.#calls >= this.limit.calls)
      throw limitExceeded(`${this.limit.reason}, and this one needs more. What it has read is archived.`);
    this.#calls++;
  }

  /** Notes a call's failure, and gives it back. */
  onError(error: unknown): unknown {
    this.failures.push(error);
    if (isFault(error, "UNAUTHENTICATED")) this.#keyRefusal = error;
    return error;
  }

  /** For an event, whose state the API has just sent to this key. */
  noteKeyAccepted(): void {
    this.#isKeyAccepted = true;
  }

  /** What is archived may be served only when this is true. It rejects if the API refuses the key. */
  async keyWorks(): Promise<boolean> {
    if (this.#isKeyAccepted) return true;
    this.#search ??= this.#seekAcceptance();
    await this.#search;
    return this.#isKeyAccepted;
  }

  clear(): void {
    this.#loader = undefined;
    this.#search = undefined;
  }

  /** Any read that the operation makes anyway will do. Failing that, usage is the smallest. */
  async #seekAcceptance(): Promise<void> {
    // By then the neighbouring fields have started theirs.
    await new Promise((resolve) => process.nextTick(resolve));
    while (!this.#isKeyAccepted && this.#privateReadsInFlight > 0) {
      await new Promise<void>((resolve) => {
        this.#onReadEnded = resolve;
      });
    }
    if (this.#isKeyAccepted) return;
    await this.load(usageResource).catch((error: unknown) => {
      if (refusesKey(error)) throw error;
    });
  }
}
