import type { IncomingHttpHeaders } from "node:http";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import type { Dispatcher } from "undici";
import type { Cancellation } from "../base/cancellation.ts";
import { type Capacity, type Claim, overloaded } from "../base/capacity.ts";
import type { Fault } from "../base/fault.ts";
import { KIB, LIMITS, MIB } from "../base/limits.ts";
import { VERSION } from "../base/version.ts";
import { dispatchersFor, type ProxySettings } from "./dispatchers.ts";
import { PLAYGROUND_PATH } from "./resource.ts";
import { invalidResponse } from "./shapes.ts";

const READ_HEADERS = Object.entries({
  "user-agent": `sair-graphql/${VERSION}`,
  accept: "application/json",
  "accept-encoding": "gzip, br",
}).flat();
const WRITE_HEADERS = [...READ_HEADERS, "content-type", "application/json"];
const DECOMPRESSORS = new Map([
  ["gzip", gunzipSync],
  ["br", brotliDecompressSync],
]);

export interface ApiRequest {
  path: string;
  key: string;
  /** JSON. With it the request is a POST. */
  body?: string;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed, or the reason why it can't be read. The status holds either way. */
  body: Buffer | Fault;
}

export interface NoAnswer {
  failure: Error;
  /** False only when no byte of the request can have left this process. */
  wasSent: boolean;
}

/** Sends one request. It never retries and follows no redirect, which could carry the key to another host. */
export class Transport {
  readonly #reads: Dispatcher;
  readonly #writes: Dispatcher;
  readonly #origin: string;
  readonly #basePath: string;

  constructor(
    apiUrl: URL,
    proxy: ProxySettings,
    private readonly bytesInFlight: Capacity,
  ) {
    ({ reads: this.#reads, writes: this.#writes } = dispatchersFor(apiUrl, proxy));
    this.#origin = apiUrl.origin;
    this.#basePath = apiUrl.pathname.replace(/\/+$/, "") + PLAYGROUND_PATH;
  }

  send({ path, key, body }: ApiRequest, cancellation: Cancellation): Promise<Answer | NoAnswer> {
    const isRead = body === undefined;
    const headers = ["authorization", `Bearer ${key}`, ...(isRead ? READ_HEADERS : WRITE_HEADERS)];
    return new Promise((resolve) => {
      // A write's answer is never given up for want of room: it is the only news of what was spent.
      const receiver = new Receiver(
        resolve,
        cancellation,
        isRead ? this.bytesInFlight.claim(key, cancellation) : undefined,
      );
      const request = {
        origin: this.#origin,
        method: isRead ? "GET" : "POST",
        path: this.#basePath + path,
        headers,
        body,
      };
      (isRead ? this.#reads : this.#writes).dispatch(request, receiver);
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#reads.destroy(), this.#writes.destroy()]);
  }
}

class Receiver implements Dispatcher.DispatchHandler {
  #controller: Dispatcher.DispatchController | undefined;
  #status = 0;
  #headers: IncomingHttpHeaders = {};
  #chunks: Buffer[] = [];
  #size = 0;
  #isSettled = false;
  readonly #stopListening: (() => void) | undefined;

  constructor(
    private readonly resolve: (outcome: Answer | NoAnswer) => void,
    private readonly cancellation: Cancellation,
    private readonly memory: Claim | undefined,
  ) {
    this.#stopListening = cancellation.onCancel((reason) => this.#abandon(reason));
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.cancellation.reason) controller.abort(this.cancellation.reason);
  }

  onResponseStart(_controller: unknown, status: number, headers: IncomingHttpHeaders): void {
    this.#status = status;
    this.#headers = headers;
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#isSettled) return;
    if (this.#size + chunk.length > LIMITS.apiAnswerBytes) {
      const fault = tooLarge();
      this.#settle({ status: this.#status, headers: this.#headers, body: fault });
      controller.abort(fault);
    } else if (this.memory?.tryAdd(chunk.length) === false) {
      this.#abandon(overloaded());
    } else {
      this.#size += chunk.length;
      this.#chunks.push(chunk);
    }
  }

  onResponseEnd(): void {
    if (this.#isSettled) return;
    const body = decompress(Buffer.concat(this.#chunks, this.#size), this.#headers["content-encoding"]);
    this.#settle({ status: this.#status, headers: this.#headers, body });
  }

  onResponseError(_controller: unknown, failure: Error): void {
    this.#settle({ failure, wasSent: this.#controller !== undefined });
  }

  #abandon(reason: Error): void {
    this.onResponseError(undefined, reason);
    this.#controller?.abort(reason);
  }

  #settle(outcome: Answer | NoAnswer): void {
    if (this.#isSettled) return;
    this.#isSettled = true;
    this.#chunks = [];
    this.memory?.set(0);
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
    // A short result is a view of zlib's whole working buffer, which a kept Run would pin uncounted.
    return plain.length < plain.buffer.byteLength ? Buffer.from(plain) : plain;
  } catch (error) {
    return error instanceof RangeError ? tooLarge() : invalidResponse("could not be decompressed");
  }
}
