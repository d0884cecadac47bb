import { Readable, Stream } from "node:stream";
import { ReadableStream } from "node:stream/web";
import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { iterateUntil } from "../../base/cancellation.ts";
import { KIB } from "../../limits/limits.ts";
import { eventBody } from "../http/event-body.ts";
import { statusAndHeadersOf } from "../http/status.ts";
import { type Accepted, acceptedBy, PLAIN_JSON } from "../media-types.ts";
import { badRequest } from "../request-json.ts";
import { type Outcome, REQUEST_STATE, type RequestState, sizeOf } from "../request-state.ts";
import type { HttpContext, HttpPlugin } from "./use-request-state.ts";

/** While a Buffer waits for a slow client, Yoga keeps the whole context alive. So a larger body is sent as a stream. */
const MAX_BUFFER_BODY_BYTES = 64 * KIB;

type Answer = ResponseInit & { body: Buffer | Readable };

/** Replaces Yoga's result processors, which neither count an answer's memory nor speak Apollo's multipart. */
export function useResultProcessor(): HttpPlugin {
  return {
    onResultProcess({ request, serverContext, setResultProcessor }) {
      const accepted = acceptedBy(request);
      setResultProcessor((result, { Response }) => {
        const outcome = result as Outcome;
        const state = serverContext[REQUEST_STATE];
        const { body, status, headers } = isAsyncIterable(outcome)
          ? streamedAnswer(outcome, accepted, serverContext)
          : singleAnswer(outcome, accepted, state);
        state.record("http", outcome);
        // Under Next.js this is Node's own Response. Given a Readable, Node 20's throws when the client leaves.
        const isWeb = body instanceof Readable && Response === globalThis.Response;
        return new Response((isWeb ? ReadableStream.from(body) : body) as BodyInit, { status, headers });
      }, accepted.json ?? PLAIN_JSON);
    },
  };
}

function singleAnswer(result: ExecutionResult, { json, framing }: Accepted, state: RequestState): Answer {
  const { status, headers } = statusAndHeadersOf(result, !json || json === PLAIN_JSON);
  // An event stream must have status 200, so a refused request gets JSON, whatever it accepts.
  const frame = !json && status === 200 ? framing : undefined;
  const pieces = frame
    ? state.encode(result, frame.opening + frame.before, frame.after + frame.closing)
    : state.encode(result);
  const size = sizeOf(pieces);
  headers["content-type"] = frame?.contentType ?? json ?? PLAIN_JSON;
  headers["content-length"] = `${size}`;
  const isSmall = pieces.length === 1 && size <= MAX_BUFFER_BODY_BYTES;
  return { status, headers, body: isSmall ? (pieces[0] as Buffer) : Readable.from(pieces) };
}

function streamedAnswer(
  results: AsyncIterable<ExecutionResult>,
  { framing }: Accepted,
  context: HttpContext,
): Answer {
  const { [REQUEST_STATE]: state, res } = context;
  const { cancellation, services } = state;
  // Before the refusal below, so that the stream ends with the request even if it is never read.
  const iterator = iterateUntil(results, cancellation);
  if (!framing) throw badRequest("Accept text/event-stream or multipart/mixed for a stream.", 406);
  const body = eventBody(iterator, framing, state);
  context.isStreaming = true;
  if (!(res instanceof Stream)) body.on("close", () => cancellation.cancel());
  // A broken connection makes a client reconnect. Some take a clean end, even without `complete`, for the Run's end.
  const breakOff = (reason: Error) => {
    if (res instanceof Stream) return res.destroy();
    body.destroy(reason);
    cancellation.cancel();
  };
  cancellation.onCancel(services.shutdown.streams.onCancel(breakOff));
  const headers = {
    "content-type": framing.contentType,
    // Without these two, Express's compression() and nginx hold events back until their buffers fill.
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",
  };
  return { headers, body };
}
