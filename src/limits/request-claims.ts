import type { DocumentNode } from "graphql";
import type { Cancellation } from "../base/cancellation.ts";
import { type Claim, NO_KEY, overloaded } from "./capacity.ts";
import { KIB, LIMITS, limitExceeded } from "./limits.ts";
import type { OperationCost } from "./operation-cost.ts";
import type { Pools } from "./pools.ts";

export const SMALL_REQUEST_BYTES = 64 * KIB;
const OPERATION_OVERHEAD_BYTES = 16 * KIB;

/**
 * Request bodies are counted apart from answers. Otherwise a key's waiting requests could use up the memory
 * that they need to run, and deadlock.
 */
const bodiesOf = (key: string) => `${key} requests`;

/** All that one request claims from the pools, from its first byte until its answer has left. */
export class RequestClaims {
  /** The request's body. */
  readonly body: Claim;
  /** The answer, or a stream's current event: an estimate while it is worked out, and then its real size. */
  readonly answer: Claim;
  #key = NO_KEY;
  #answerBytes = 0;
  #isReserved = false;

  constructor(
    private readonly pools: Pools,
    private readonly timeoutMs: number,
    private readonly untilAnswered: Cancellation,
    untilFinished: Cancellation,
    /** Cancels `waiting` if the API refuses the key. */
    private readonly checkKey: (key: string, waiting: Cancellation) => void,
  ) {
    this.body = pools.bytesInFlight.claim(NO_KEY, untilFinished);
    this.answer = pools.bytesInFlight.claim(NO_KEY, untilAnswered);
  }

  chargeTo(key = NO_KEY): void {
    this.#key = key;
    this.body.moveTo(bodiesOf(key));
    this.answer.moveTo(key);
  }

  /** Counts bytes that have arrived, and waits until they and those `ahead` fit. */
  receive(bytes: number, ahead = 0): Promise<void> | undefined {
    return claimReceived(this.body, bytes, ahead, this.timeoutMs);
  }

  /** Counts the operation's document, and notes how much memory one answer needs. */
  holdOperation(document: DocumentNode, cost: OperationCost, isSpliced: boolean): void {
    // Without a key nothing is read, so there is nothing to reserve.
    if (this.#key === NO_KEY) return;
    this.pools.documents.hold(this.#key, document, this.untilAnswered);
    // Without splicing, an answer's solvers are held twice: as text, and as bytes.
    this.#answerBytes = OPERATION_OVERHEAD_BYTES + cost.inputBytes + (isSpliced ? 1 : 2) * cost.answerBytes;
  }

  /** Waits for the memory of a query's or mutation's answer. */
  reserveAnswer(): Promise<void> | undefined {
    if (this.#tryReserve()) return undefined;
    const waiting = this.untilAnswered.child();
    if (!this.pools.waitingOperations.claim(this.#key, waiting).tryAdd(1)) waiting.cancel(overloaded());
    return this.#waitInLine(waiting);
  }

  openStream(until: Cancellation): void {
    const { streams } = this.pools;
    if (this.#key === NO_KEY || streams.claim(this.#key, until).tryAdd(1)) return;
    throw limitExceeded(
      `This gateway holds ${streams.max} open subscriptions (MAX_STREAMS), and has no more for this key.`,
    );
  }

  /** A stream's first read brings all that its event needs, so the memory is reserved before it. */
  reserveFirstEvent(until: Cancellation): Promise<void> | undefined {
    this.#isReserved = true;
    return this.#tryReserve() ? undefined : this.#waitInLine(until.child());
  }

  /** Waits until an event may be resolved. A stream that is under way waits for as long as that takes. */
  async admitEvent(until: Cancellation): Promise<void> {
    await this.pools.events.pass(until);
    if (!this.#isReserved) {
      this.#isReserved = true;
      await this.answer.add(this.#answerBytes, undefined, until);
    }
    if (until.reason) throw until.reason;
  }

  releaseEvent(): void {
    this.#isReserved = false;
    this.answer.set(0);
  }

  #tryReserve(): boolean {
    return this.#answerBytes === 0 || this.answer.tryAdd(this.#answerBytes);
  }

  async #waitInLine(waiting: Cancellation): Promise<void> {
    try {
      const wait = this.answer.add(this.#answerBytes, this.timeoutMs, waiting);
      // Anyone can make up keys. If each held memory in its turn until the API refused it, the line would time out.
      if (this.pools.bytesInFlight.waiterCount > LIMITS.waitersBeforeKeyCheck)
        this.checkKey(this.#key, waiting);
      await wait;
    } finally {
      waiting.cancel();
    }
  }
}

/** Counts `bytes` that a client has sent. Returns a promise if it must wait until they and those `ahead` fit. */
export function claimReceived(
  claim: Claim,
  bytes: number,
  ahead: number,
  timeoutMs: number,
): Promise<void> | undefined {
  claim.set(bytes);
  // Anyone can make up keys, so many 1 MiB uploads could each pass as a small holder and fill the reserve.
  // Asking for this much more keeps a large request out of it.
  const margin = bytes + ahead > SMALL_REQUEST_BYTES ? LIMITS.smallCallerBytes : 0;
  const dropMargin = () => claim.set(bytes + ahead);
  const wait = claim.add(ahead + margin, timeoutMs);
  if (!wait) dropMargin();
  return wait?.then(dropMargin);
}
