import type { IncomingHttpHeaders } from "node:http";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { Dispatcher } from "undici/index.js";
import type { Cancellation } from "../base/cancellation.ts";
import type { Fault } from "../base/fault.ts";
import type { Claim } from "../limits/capacity.ts";
import { KIB, LIMITS, MIB } from "../limits/limits.ts";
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

/** Collects one answer. A large one is left unread in its socket until the pool has memory for it. */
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
    private readonly claimMemory: (() => Claim) | undefined,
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
    if (length === this.#size) return;
    this.#memory = this.claimMemory?.();
    this.#claimedBytes = Math.min(length || USUAL_LARGE_BYTES, LIMITS.apiAnswerBytes);
    const waiting = this.#memory?.add(this.#claimedBytes);
    if (!waiting) return;
    controller.pause();
    waiting.then(
      () => (this.#isDone ? this.#memory?.set(0) : controller.resume()),
      () => {},
    );
  }

  #finish(outcome: Answer | NoAnswer): void {
    if (this.#isDone) return;
    this.#isDone = true;
    this.#chunks = [];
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
