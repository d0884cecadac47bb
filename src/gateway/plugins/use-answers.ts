import { Readable, Stream } from "node:stream";
import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { iterateUntil } from "../../base/cancellation.ts";
import { KIB } from "../../limits/limits.ts";
import { eventBody } from "../event-body.ts";
import type { Exchanges, Outcome } from "../exchanges.ts";
import { httpOf } from "../execution/errors.ts";
import { type Accepted, acceptedBy, PLAIN_JSON } from "../media-types.ts";
import { badRequest } from "../request-json.ts";
import { sizeOf } from "../splicer.ts";
import type { HttpContext, HttpPlugin } from "./use-http-exchange.ts";

/** While a plain body waits for its client, Yoga keeps the whole context alive. A stream lets go of it. */
const MAX_PLAIN_BODY_BYTES = 64 * KIB;

type Answer = ResponseInit & { body: Buffer | Readable };

/** In place of Yoga's result processors, which know neither our errors, splicing, nor Apollo's multipart. */
export function useAnswers(exchanges: Exchanges): HttpPlugin {
  function whole(result: ExecutionResult, { json, framing }: Accepted, { exchange }: HttpContext): Answer {
    const { status, headers } = httpOf(result, !json || json === PLAIN_JSON);
    // A stream can only be a 200, so a request that is refused as a request gets JSON, whatever it accepts.
    const frame = !json && status === 200 ? framing : undefined;
    const pieces = frame
      ? exchanges.encode(result, exchange, frame.opening + frame.before, frame.after + frame.closing)
      : exchanges.encode(result, exchange);
    // If a plugin throws after a creation, the client gets an answer but never learns of its Run.
    if (result.data === undefined) exchange.wasDelivered = false;
    const size = sizeOf(pieces);
    headers["content-type"] = frame?.contentType ?? json ?? PLAIN_JSON;
    headers["content-length"] = `${size}`;
    const isPlain = pieces.length === 1 && size <= MAX_PLAIN_BODY_BYTES;
    return { status, headers, body: isPlain ? (pieces[0] as Buffer) : Readable.from(pieces) };
  }

  function stream(
    results: AsyncIterable<ExecutionResult>,
    { framing }: Accepted,
    context: HttpContext,
  ): Answer {
    const { exchange, res } = context;
    // Before any refusal, so that the stream ends with the exchange even if it is never read.
    const iterator = iterateUntil(results, exchange.cancellation);
    if (!framing) throw badRequest("Accept text/event-stream or multipart/mixed for a stream.", 406);
    const body = eventBody(iterator, framing, exchange, exchanges);
    context.isStreaming = true;
    if (!(res instanceof Stream)) body.on("close", () => exchange.cancellation.cancel());
    // A broken connection makes a client reconnect. Some take even a clean end without `complete` for the Run's end.
    const breakOff = () => (res instanceof Stream ? res.destroy() : exchange.cancellation.cancel());
    exchange.cancellation.onCancel(exchanges.serving.onCancel(breakOff));
    return { headers: { "content-type": framing.contentType, "x-accel-buffering": "no" }, body };
  }

  return {
    onResultProcess({ request, serverContext, setResultProcessor }) {
      const accepted = acceptedBy(request);
      setResultProcessor((result, { Response }) => {
        const outcome = result as Outcome;
        const answer = isAsyncIterable(outcome)
          ? stream(outcome, accepted, serverContext)
          : whole(outcome, accepted, serverContext);
        exchanges.record(outcome, serverContext.exchange);
        return new Response(answer.body as BodyInit, { status: answer.status, headers: answer.headers });
      }, accepted.json ?? PLAIN_JSON);
    },
  };
}
