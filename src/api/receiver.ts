import type { IncomingHttpHeaders } from "node:http";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { Dispatcher } from "undici/index.js";
import type { Cancellation } from "../base/cancellation.ts";
import type { Fault } from "../base/fault.ts";
import type { Claim } from "../limits/capacity.ts";
import { KIB, LIMITS, MIB } from "../limits/limits.ts";
import type { Pools } from "../limits/pools.ts";
import type { Answer, NoAnswer } from "./answer.ts";
import { clockLeadOf } from "./rate-limit.ts";
import { invalidResponse } from "./shapes.ts";

const DECOMPRESSORS = new Map([
  ["gzip", gunzipSync],
  ["br", brotliDecompressSync],
]);
/** An answer up to this size claims no memory: the limit on calls in flight bounds them all. */
const SMALL_BYTES = 16 * KIB;
const USUAL_LARGE_BYTES = 640 * KIB;
/** The chunk that we have, and the one that Node reads ahead. */
const PAUSED_SOCKET_BYTES = 128 * KIB;

/** Collects one answer. A large one is left unread in its socket until there is memory and time for it. */
export class Receiver implements Dispatcher.DispatchHandler {
  #controller: Dispatcher.DispatchController | undefined;
  readonly #head = {
    status: 0,
    headers: {} as IncomingHttpHeaders,
    sentAt: Date.now(),
    receivedAt: 0,
    clockLead: 0,
  };
  #chunks: Buffer[] = [];
  #size = 0;
  #memory: Claim | undefined;
  #claimedBytes = Infinity;
  #isDone = false;
  readonly #stopListening: (() => void) | undefined;

  constructor(
    private readonly resolve: (outcome: Answer | NoAnswer) => void,
    private readonly cancellation: Cancellation,
    private readonly limits: { pools: Pools; key: string } | undefined,
  ) {
    this.#stopListening = cancellation.onCancel((reason) => {
      this.onResponseError(undefined, reason);
      this.#controller?.abort(reason);
    });
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.cancellation.reason) controller.abort(this.cancellation.reason);
  }

  onResponseStart(_controller: unknown, status: number, headers: IncomingHttpHeaders): void {
    this.#head.status = status;
    this.#head.headers = headers;
    this.#head.receivedAt = Date.now();
    this.#head.clockLead = clockLeadOf(headers.date, this.#head.receivedAt);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#isDone) return;
    this.#size += chunk.length;
    this.#chunks.push(chunk);
    if (this.#size > LIMITS.apiAnswerBytes) {
      const fault = tooLarge();
      this.#finish({ body: fault, ...this.#head });
      controller.abort(fault);
    } else if (this.#size > this.#claimedBytes) {
      this.#memory?.set(this.#size);
    } else if (this.#size > SMALL_BYTES && !this.#memory) {
      this.#reserveMemory(controller);
    }
  }

  onResponseEnd(): void {
    if (this.#isDone) return;
    const [only] = this.#chunks;
    const whole = only?.length === this.#size ? only : Buffer.concat(this.#chunks, this.#size);
    const body = decompress(whole, this.#head.headers["content-encoding"]);
    this.#finish({ body, ...this.#head });
  }

  onResponseError(_controller: unknown, failure: Error): void {
    this.#finish({ failure, wasSent: this.#controller !== undefined });
  }

  /** For the whole answer at once. Answers that each held a part of what they need could deadlock. */
  #reserveMemory(controller: Dispatcher.DispatchController): void {
    const length = Number(this.#head.headers["content-length"]);
    if (length === this.#size || !this.limits) return;
    const { pools, key } = this.limits;
    this.#memory = pools.arrivingBytes.claim(key, this.cancellation);
    this.#claimedBytes = Math.min(length || USUAL_LARGE_BYTES, LIMITS.apiAnswerBytes);
    const takeTurn = () => pools.largeAnswers.pass(this.cancellation);
    const waiting = this.#memory.add(this.#claimedBytes)?.then(takeTurn) ?? takeTurn();
    if (!waiting) return;
    controller.pause();
    const buffered = pools.socketBytes.claim(key, this.cancellation);
    buffered.set(PAUSED_SOCKET_BYTES);
    const resume = () => {
      buffered.set(0);
      if (this.#isDone) this.#memory?.set(0);
      else controller.resume();
    };
    waiting.then(resume, () => {});
  }

  #finish(outcome: Answer | NoAnswer): void {
    if (this.#isDone) return;
    this.#isDone = true;
    this.#chunks.length = 0;
    this.#memory?.set(0);
    this.#stopListening?.();
    this.resolve(outcome);
  }
}

function tooLarge(): Fault {
  return invalidResponse(`is larger than ${LIMITS.apiAnswerBytes / MIB} MiB`);
}

function decompress(body: Buffer, encoding: string | undefined): Buffer | Fault {
  const decompressor = encoding && DECOMPRESSORS.get(String(encoding).toLowerCase());
  if (!decompressor) return body;
  try {
    const plain = decompressor(body, { maxOutputLength: LIMITS.apiAnswerBytes, chunkSize: 64 * KIB });
    // A short result is a view of zlib's whole working buffer, which a cached Run would keep alive uncounted.
    return plain.length < plain.buffer.byteLength ? Buffer.from(plain) : plain;
  } catch (error) {
    return error instanceof RangeError ? tooLarge() : invalidResponse("could not be decompressed");
  }
}
