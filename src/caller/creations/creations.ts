import { hash } from "node:crypto";
import type { NewRun } from "../../api/client.ts";
import { badInput, Fault, isFault } from "../../base/fault.ts";
import { type Capacity, overloaded } from "../../limits/capacity.ts";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";

const RESEND_MS = 60_000;
const IDEMPOTENCY_KEY_MS = 24 * 3_600_000;

/** What makes two creations one: the client's idempotency key or, without it, their input and place. */
export interface Intent {
  idempotencyKey: string | undefined;
  /** The field's name or alias in the response. */
  place: string;
}

/** One copy of a request. */
export interface Submission {
  /** Calls the listener if the whole answer goes out. */
  onDelivered(listener: () => void): void;
  /** The creations of this request's copies. A copy that lags finds them here after the first has been answered. */
  copies?: Map<string, Creation>;
}

export interface Created {
  runId: string;
  isReplay: boolean;
}

/** One key's creations. It has no way to name another key's. */
export interface Ledger {
  once(input: NewRun, intent: Intent, submission: Submission, send: () => Promise<string>): Promise<Created>;
}

interface Creation {
  owner: string;
  name: string;
  inputDigest: string;
  outcome: Promise<string | Pick<Fault, "code" | "message" | "details">>;
  expiresAt: number;
  copies: Map<string, Creation> | undefined;
}

const digestOf = (value: unknown) => hash("sha256", JSON.stringify(value), "base64");

/** Every key's recent creations, as digests and outcomes. None is evicted early: when full, it refuses. */
export class Creations {
  readonly #byName = new Map<string, Creation>();
  /** Those that have ended, in the order in which they expire. */
  readonly #ended = { resendable: new Set<Creation>(), keyed: new Set<Creation>() };

  constructor(private readonly pool: Capacity) {}

  of(owner: string): Ledger {
    return { once: (...args) => this.#once(owner, ...args) };
  }

  async #once(
    owner: string,
    ...[input, intent, submission, send]: Parameters<Ledger["once"]>
  ): Promise<Created> {
    this.#expire();
    const { solverCode, solverName, allowedModels, problemIds } = input;
    const inputDigest = digestOf([hash("sha256", solverCode), solverName, allowedModels, problemIds]);
    const name = digestOf([owner, intent.idempotencyKey ?? [intent.place, inputDigest]]);
    const earlier = submission.copies?.get(name) ?? this.#byName.get(name);
    if (earlier && earlier.inputDigest !== inputDigest) {
      throw badInput("This `idempotencyKey` was used with another input. Give each new Run a new one.");
    }
    const isKeyed = intent.idempotencyKey !== undefined;
    if (!isKeyed) submission.copies = earlier?.copies ?? submission.copies ?? new Map();
    const creation =
      earlier ?? this.#begin({ owner, name, inputDigest }, isKeyed ? undefined : submission.copies, send);

    const outcome = await creation.outcome;
    // Once the client has had an answer, the same request again is a rerun on purpose.
    if (!isKeyed) submission.onDelivered(() => this.#forget(creation));
    if (typeof outcome !== "string") throw new Fault(outcome.code, outcome.message, outcome.details);
    return { runId: outcome, isReplay: earlier !== undefined };
  }

  #begin(
    identity: Pick<Creation, "owner" | "name" | "inputDigest">,
    copies: Creation["copies"],
    send: () => Promise<string>,
  ): Creation {
    this.#takeRoom(identity.owner);
    const outcome = send()
      .catch((error: unknown) => {
        // Not the error itself, whose stack would keep the solver alive.
        if (isFault(error, "OUTCOME_UNKNOWN"))
          return { code: error.code, message: error.message, details: error.details };
        copies?.delete(creation.name);
        this.#forget(creation);
        throw error;
      })
      .then((ended) => {
        creation.expiresAt = Date.now() + (copies ? RESEND_MS : IDEMPOTENCY_KEY_MS);
        this.#ended[copies ? "resendable" : "keyed"].add(creation);
        return ended;
      });
    const creation: Creation = { ...identity, outcome, expiresAt: Infinity, copies };
    this.#byName.set(creation.name, creation);
    copies?.set(creation.name, creation);
    return creation;
  }

  #takeRoom(owner: string): void {
    if (this.pool.heldBy(owner) >= LIMITS.creationsPerKey) {
      throw limitExceeded(
        `The gateway remembers ${LIMITS.creationsPerKey} creations for one key, for 24 hours each, and all are in ` +
          "use. Nothing was sent.",
      );
    }
    if (!this.pool.fits(owner, 1)) throw overloaded();
    this.pool.count(owner, 1);
  }

  #forget(creation: Creation): void {
    if (this.#byName.get(creation.name) !== creation) return;
    this.#byName.delete(creation.name);
    for (const ended of Object.values(this.#ended)) ended.delete(creation);
    this.pool.count(creation.owner, -1);
  }

  #expire(): void {
    const now = Date.now();
    for (const ended of Object.values(this.#ended)) {
      for (const creation of ended) {
        if (creation.expiresAt > now) break;
        this.#forget(creation);
      }
    }
  }
}
