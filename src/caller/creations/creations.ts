import { hash } from "node:crypto";
import type { NewRun } from "../../api/client.ts";
import { OUTCOME_UNKNOWN_ADVICE } from "../../api/refusals.ts";
import { badInput, Fault } from "../../base/fault.ts";
import { KeyCipher } from "../key-cipher.ts";
import { Attempt, type Send } from "./attempt.ts";
import type { CreationRecord } from "./record.ts";
import type { RecordStore } from "./record-store.ts";

export interface Creation {
  input: NewRun;
  /** Creations with one idempotency key are copies. Without one, those with the same input and `responseKey` are. */
  idempotencyKey: string | undefined;
  /** The field's name or alias. */
  responseKey: string;
  /** The same object for every creation of one request. */
  request: {
    /** Calls the listener if the whole answer goes out. */
    onDelivered(listener: () => void): void;
  };
}

export interface Created {
  runId: string;
  isReplay: boolean;
  /** Epoch milliseconds. */
  createdAt: number;
}

const digestOf = (value: unknown) => hash("sha256", JSON.stringify(value), "base64");

/** Sends each creation once, however many copies of it arrive. */
export class Creations {
  readonly #inFlight = new Map<string, { attempt: Attempt; ended: Promise<CreationRecord> }>();
  readonly #requestIds = new WeakMap<Creation["request"], string>();

  constructor(private readonly options: { store: RecordStore; apiAddress: string; timeoutMs: number }) {}

  async once(
    key: string,
    { input, idempotencyKey, responseKey, request }: Creation,
    send: Send,
  ): Promise<Created> {
    const { store, apiAddress, timeoutMs } = this.options;
    const cipher = new KeyCipher(key, apiAddress);
    const { solverCode, solverName, allowedModels, problemIds } = input;
    const inputDigest = digestOf([hash("sha256", solverCode), solverName, allowedModels, problemIds]);
    const hasIdempotencyKey = idempotencyKey !== undefined;
    const identity = hasIdempotencyKey ? [idempotencyKey] : [responseKey, inputDigest];

    // Copies within this process share one attempt, and so its refusal too.
    const name = JSON.stringify([cipher.folder, identity, inputDigest]);
    let flight = this.#inFlight.get(name);
    const isFirst = !flight;
    if (!flight) {
      const attempt = new Attempt({
        store,
        cipher,
        timeoutMs,
        identity,
        inputDigest,
        hasIdempotencyKey,
        requestId: this.#requestIds.get(request),
      });
      flight = { attempt, ended: attempt.run(send).finally(() => this.#inFlight.delete(name)) };
      this.#inFlight.set(name, flight);
    }
    const { attempt, ended } = flight;
    const record = await ended.finally(() => {
      if (!hasIdempotencyKey) this.#requestIds.set(request, attempt.requestId);
    });

    if ((record.inputDigest ?? inputDigest) !== inputDigest) {
      throw badInput("This idempotency key was used with another input. Give each new Run a new one.");
    }
    // Once the client has had an answer, the same request again is a rerun on purpose.
    if (!hasIdempotencyKey) request.onDelivered(() => void store.delete(attempt.address, record.id));
    const { outcome } = record;
    if (outcome?.kind === "created") {
      return { runId: outcome.runId, createdAt: outcome.at, isReplay: !(isFirst && attempt.wasSent) };
    }
    const {
      message = OUTCOME_UNKNOWN_ADVICE,
      upstreamStatus,
      upstreamCode,
    } = outcome?.kind === "unknown" ? outcome : {};
    throw new Fault("OUTCOME_UNKNOWN", message, { upstreamStatus, upstreamCode });
  }
}
