import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { Stream } from "node:stream";
import type { Plugin } from "graphql-yoga";
import { Cancellation } from "../../base/cancellation.ts";
import { BAD_URL } from "../bad-urls.ts";
import { reportBug } from "../errors.ts";
import { acceptedBy } from "../media-types.ts";
import { REQUEST_STATE, RequestState } from "../request-state.ts";
import type { Services } from "../services.ts";

/** What our HTTP plugins keep in Yoga's server context. */
export interface HttpContext {
  /** Absent for `gateway.fetch`. */
  res?: ServerResponse;
  requestId: string;
  [REQUEST_STATE]: RequestState;
  /** Set once the Response is a stream of events, which ends the request's state itself. */
  isStreaming?: boolean;
}

export type HttpPlugin = Plugin<object, HttpContext>;

function endWithResponse(state: RequestState, response: ServerResponse): void {
  const { socket } = response.req;
  const leave = () => state.cancellation.cancel();
  response.on("finish", () => (socket.destroyed ? leave() : state.endAsSent())).on("close", leave);
  // The socket too: Node sends no "close" to a pipelined response that never got its turn.
  socket.on("close", leave);
  state.cancellation.onCancel(() => socket.off("close", leave));
  if (socket.destroyed) leave();
}

/** Gives each HTTP request an id, and each operation a RequestState that lasts for as long as its client waits. */
export function useRequestState(services: Services): HttpPlugin {
  const contexts = new WeakMap<Request, Partial<HttpContext>>();
  return {
    instrumentation: {
      async request({ request }, handle) {
        try {
          await handle();
          const { [REQUEST_STATE]: state, res, isStreaming } = contexts.get(request) ?? {};
          // With `gateway.fetch`, handing over the Response is the last that we see of an answer.
          if (!(res instanceof Stream) && !isStreaming) state?.endAsSent();
        } catch (error) {
          const { [REQUEST_STATE]: state, requestId = randomUUID() } = contexts.get(request) ?? {};
          state?.cancellation.cancel();
          const [status, message] = URL.canParse(request.url)
            ? [500, reportBug(error, requestId, services.log)]
            : [400, BAD_URL];
          // Yoga answers with the stack of whatever a request or response hook throws.
          throw Object.assign(new Error(message), { status, stack: undefined });
        } finally {
          contexts.delete(request);
        }
      },
    },
    onRequest({ request, serverContext }) {
      serverContext.requestId = randomUUID();
      contexts.set(request, serverContext);
    },
    onRequestParse({ request, serverContext }) {
      const { requestId, res } = serverContext;
      const { json, framing } = acceptedBy(request);
      const state = new RequestState(services, {
        requestId,
        authorization: request.headers.get("authorization"),
        mayMutate: json !== undefined,
        mayStream: framing !== undefined,
        cancellation: new Cancellation(),
      });
      serverContext[REQUEST_STATE] = state;
      if (res instanceof Stream) endWithResponse(state, res);
      else state.cancellation.followSignal(request.signal);
      return state.resolveKey({ request });
    },
    onResponse({ response, setResponse, serverContext, fetchAPI }) {
      // The headers of a plugin's `Response.redirect` or `fetch` can't be changed.
      if (response instanceof Response) {
        response = new fetchAPI.Response(response.body, {
          status: response.status,
          headers: [...response.headers],
        });
        setResponse(response);
      }
      const { headers } = response;
      if (!headers.has("cache-control")) headers.set("cache-control", "no-store");
      headers.set("x-content-type-options", "nosniff");
      headers.set("x-request-id", serverContext.requestId);
      if (!services.shutdown.isReady) headers.set("connection", "close");
    },
  };
}
