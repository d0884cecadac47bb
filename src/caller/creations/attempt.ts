import { setTimeout as delay } from "node:timers/promises";
import { isFault } from "../../base/fault.ts";
import type { KeyCipher } from "../key-cipher.ts";
import { type CreationRecord, type Outcome, RecordAddress } from "./record.ts";
import { randomId } from "./record-folder.ts";
import type { RecordStore } from "./record-store.ts";

/** How long after its outcome a creation still has copies. */
const WITHOUT_KEY_MS = 60_000;
const WITH_KEY_MS = 24 * 3_600_000;
/** How long a copy of a request may take to get from one of its creations to the next. */
const SLOW_COPY_MS = 3_600_000;
/** Added to a deadline, for the time that it takes to write the record and its outcome. */
const WRITING_MS = 1_000;
const CREATE_TRIES = 10;
const CREATE_RETRY_MS = 20;

/** Sends the creation, and resolves to the Run's id. It calls `extendDeadline` between waits, which take up to a timeout each. */
export type Send = (extendDeadline: () => Promise<void>) => Promise<string>;

export interface AttemptOptions {
  store: RecordStore;
  cipher: KeyCipher;
  timeoutMs: number;
  /** What makes two creations one. */
  identity: string[];
  inputDigest: string;
  hasIdempotencyKey: boolean;
  /** Known if this request has had a creation already. */
  requestId: string | undefined;
}

/** Finds a creation's record, or else writes one, sends the creation, and writes its outcome. */
export class Attempt {
  readonly address: RecordAddress;
  /** That of the record that was found or written, also when the creation is refused. */
  requestId: string;
  wasSent = false;

  constructor(private readonly options: AttemptOptions) {
    this.address = new RecordAddress(options.cipher, options.identity);
    this.requestId = options.requestId ?? randomId();
  }

  /** Rejects for a definite refusal. A record with no outcome was left by a process that has died. */
  async run(send: Send): Promise<CreationRecord> {
    const { store, inputDigest, hasIdempotencyKey } = this.options;
    for (let tries = 1; ; tries++) {
      const earlier = await this.#findEarlier();
      if (earlier && earlier.outcome?.kind !== "refused") return earlier;
      store.assertHasSpace(this.address);
      const { requestId } = this;
      const times = { startedAt: Date.now(), ...this.#deadlineFromNow() };
      const record = { id: randomId(), requestId, inputDigest, hasIdempotencyKey, ...times };
      if (await store.create(this.address, record)) return this.#send(record, send);
      // A record is there, and can't be read. It may stand for a Run, so nothing is sent.
      if (tries === CREATE_TRIES) return record;
      if (tries > 1) await delay(CREATE_RETRY_MS);
    }
  }

  /** Waits for the outcome of a creation that another process is sending. */
  async #findEarlier(): Promise<CreationRecord | undefined> {
    const { store, inputDigest } = this.options;
    const waitingSince = performance.now();
    const earlier = await store.find(this.address, (record) => {
      if (record.outcome || record.inputDigest !== inputDigest || Date.now() >= record.deadline) return false;
      // If our clock is behind the writer's, or has been set back, the deadline may look hours away.
      return performance.now() - waitingSince < record.deadline - record.startedAt;
    });
    if (earlier) this.requestId = earlier.requestId;
    return earlier;
  }

  async #send(created: CreationRecord, send: Send): Promise<CreationRecord> {
    const { store, timeoutMs } = this.options;
    let record = created;
    const slowCopies = this.#addressForSlowCopies();
    // Only now, so that a record that was deleted just before ours was created can't be missed in both places.
    const answered = slowCopies && (await store.find(slowCopies, () => false));
    if (answered) {
      await this.#withdraw(record);
      return answered;
    }

    let outcome: Outcome;
    try {
      this.wasSent = true;
      const runId = await send(async () => {
        if (record.deadline - Date.now() > timeoutMs + WRITING_MS / 2) return;
        record = { ...record, ...this.#deadlineFromNow() };
        await store.update(this.address, record);
      });
      outcome = { kind: "created", runId, at: Date.now() };
    } catch (error) {
      if (!isFault(error, "OUTCOME_UNKNOWN")) {
        await this.#withdraw(record);
        throw error;
      }
      const { upstreamStatus, upstreamCode } = error.details;
      outcome = { kind: "unknown", message: error.message, upstreamStatus, upstreamCode };
    }
    record = { ...record, outcome, expiresAt: Date.now() + this.#lifetime() };
    if (slowCopies) await store.create(slowCopies, { ...record, expiresAt: Date.now() + SLOW_COPY_MS });
    await store.update(this.address, record);
    return record;
  }

  /**
   * Take two copies of `mutation { a: createRun, b: createRun }`. One may be answered, which deletes both records,
   * while the other is still between `a` and `b`. So `b` is also filed under the request's id, which `a` gave to both.
   */
  #addressForSlowCopies(): RecordAddress | undefined {
    const { cipher, identity, hasIdempotencyKey, requestId } = this.options;
    if (hasIdempotencyKey || requestId === undefined) return undefined;
    return new RecordAddress(cipher, [...identity, this.requestId]);
  }

  /** The last line tells a waiting copy that nothing was created, and that it may try for itself. */
  async #withdraw(record: CreationRecord): Promise<void> {
    await this.options.store.update(this.address, { ...record, outcome: { kind: "refused" }, expiresAt: 0 });
    await this.options.store.delete(this.address, record.id);
  }

  #deadlineFromNow() {
    const deadline = Date.now() + this.options.timeoutMs + WRITING_MS;
    return { deadline, expiresAt: deadline + this.#lifetime() };
  }

  #lifetime(): number {
    return this.options.hasIdempotencyKey ? WITH_KEY_MS : WITHOUT_KEY_MS;
  }
}
