import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { Cancellation } from "../base/cancellation.ts";
import { NO_KEY } from "../base/capacity.ts";
import { Splicer } from "../base/json/splicer.ts";
import { keyIn } from "../caller/bearer.ts";
import { httpStatusOf } from "../execution/errors.ts";
import type { Exchange } from "../execution/exchange.ts";
import { readParams } from "./http-params.ts";
import { type Accepted, type Framing, PLAIN_JSON } from "./media-types.ts";
import type { TransportServices } from "./pipeline.ts";
import { badRequest } from "./request-json.ts";

/** What Apollo's multipart protocol asks for, and well inside any proxy's idle timeout. */
const HEARTBEAT_MS = 5_000;

export interface HttpCall {
  request: IncomingMessage;
  response: ServerResponse;
  requestId: string;
  accepted: Accepted;
  /** To be sent with the answer. */
  headers: OutgoingHttpHeaders;
}

/** GraphQL over HTTP: JSON answers, Server-Sent Events and Apollo's multipart subscriptions. */
export class HttpTransport {
  constructor(private readonly services: TransportServices) {}

  async serve(call: HttpCall): Promise<void> {
    const { request, response, requestId } = call;
    const { json, framing } = call.accepted;
    const cancellation = new Cancellation();
    const splicer = new Splicer();
    // The request's socket too: Node sends no "close" to a pipelined response that never got its turn.
    const end = () => {
      request.socket.off("close", end);
      cancellation.cancel();
    };
    response.on("close", end);
    request.socket.on("close", end);
    const claim = () =>
      this.services.bytesInFlight.claim(keyIn(request.headers.authorization) ?? NO_KEY, cancellation);
    response.on("finish", () => {
      exchange.wasDelivered = !request.socket.destroyed;
    });
    const exchange: Exchange = {
      answerMemory: claim(),
      requestId,
      transport: "http",
      method: request.method === "GET" ? "GET" : "POST",
      authorization: request.headers.authorization,
      cancellation,
      mayMutate: json !== undefined,
      mayStream: framing !== undefined,
      splicer: json ? splicer : undefined,
    };

    const outcome = await this.services.pipeline.run(() => {
      if (!json && !framing)
        throw badRequest("Accept application/json, text/event-stream or multipart/mixed.", 406);
      return readParams(request, claim(), cancellation);
    }, exchange);

    if (cancellation.reason) return;
    if (isAsyncIterable(outcome)) return this.#stream(outcome, framing as Framing, call, exchange);
    // A stream can only be a 200, so a request that is refused as a request gets JSON, whatever it accepts.
    const status = httpStatusOf(outcome, !json || json === PLAIN_JSON);
    if (framing && !json && status === 200) return this.#stream([outcome].values(), framing, call, exchange);
    this.#send(status, splicer.encode(this.services.pipeline.format(outcome, requestId)), call);
  }

  #send(status: number, pieces: (string | Buffer)[], { response, headers, accepted }: HttpCall): void {
    headers["content-type"] = accepted.json ?? PLAIN_JSON;
    headers["content-length"] = pieces.reduce((length, piece) => length + Buffer.byteLength(piece), 0);
    if (status === 405) headers.allow = "GET, POST";
    if (this.services.serving.reason) headers.connection = "close";
    response.writeHead(status, headers).cork();
    const last = pieces.pop();
    for (const piece of pieces) response.write(piece);
    response.end(last);
    if (response.writableLength > 0) response.setTimeout(this.services.stalledClientMs);
  }

  async #stream(
    results: AsyncIterator<ExecutionResult> | Iterator<ExecutionResult>,
    framing: Framing,
    { response, headers }: HttpCall,
    exchange: Exchange,
  ): Promise<void> {
    const { pipeline, serving, stalledClientMs } = this.services;
    const { cancellation } = exchange;
    response.writeHead(200, { ...headers, "content-type": framing.contentType, "x-accel-buffering": "no" });
    response.write(framing.opening);
    // With heartbeats held back while bytes are waiting, only a client that has stopped reading looks idle.
    response.setTimeout(stalledClientMs);
    const heartbeats = setInterval(
      () => {
        if (response.writableLength === 0 && !response.writableEnded) response.write(framing.heartbeat);
      },
      Math.min(HEARTBEAT_MS, stalledClientMs / 2),
    );
    cancellation.onCancel(() => clearInterval(heartbeats));
    // A broken connection makes a client reconnect. Some take even a clean end without `complete` for the Run's end.
    if (exchange.operation?.type === "subscription")
      cancellation.onCancel(serving.onCancel(() => response.destroy()));

    // One call for each event, so that nothing of it stays alive while the next is awaited.
    const sendNext = async (): Promise<boolean> => {
      const { done, value } = await results.next();
      if (done || cancellation.reason) return false;
      const isTaken = response.write(
        framing.event(JSON.stringify(pipeline.format(value, exchange.requestId))),
      );
      if (!isTaken) await drained(response, cancellation);
      return true;
    };
    while (await sendNext());
    response.end(framing.closing);
  }
}

function drained(response: ServerResponse, cancellation: Cancellation): Promise<void> {
  return new Promise((resolve) => {
    const stopListening = cancellation.onCancel(() => resolve());
    response.once("drain", () => {
      stopListening();
      resolve();
    });
  });
}
