import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { Stream } from "node:stream";
import type { Plugin } from "graphql-yoga";
import { Cancellation } from "../../base/cancellation.ts";
import { BAD_URL } from "../bad-urls.ts";
import type { Exchanges, OpenExchange } from "../exchanges.ts";
import { reportBug } from "../execution/errors.ts";
import { acceptedBy } from "../media-types.ts";

/** What the HTTP door keeps in Yoga's server context. */
export interface HttpContext {
  /** Absent for `gateway.fetch`. */
  res?: ServerResponse;
  requestId: string;
  exchange: OpenExchange;
  /** Set once the Response is a stream of events, which ends the exchange itself. */
  isStreaming?: boolean;
}

export type HttpPlugin = Plugin<object, HttpContext>;

function end(exchange: OpenExchange, isWhole: boolean): void {
  exchange.wasDelivered ??= isWhole;
  exchange.cancellation.cancel();
}

function endWithResponse(exchange: OpenExchange, response: ServerResponse): void {
  const { socket } = response.req;
  const leave = () => end(exchange, false);
  response.on("finish", () => end(exchange, !socket.destroyed)).on("close", leave);
  // The socket too: Node sends no "close" to a pipelined response that never got its turn.
  socket.on("close", leave);
  exchange.cancellation.onCancel(() => socket.off("close", leave));
  if (socket.destroyed) leave();
}

function endWithSignal(exchange: OpenExchange, signal: AbortSignal): void {
  const leave = () => end(exchange, false);
  signal.addEventListener("abort", leave);
  exchange.cancellation.onCancel(() => signal.removeEventListener("abort", leave));
  if (signal.aborted) leave();
}

/** Gives each request an id, and each operation an exchange that lasts as long as its client waits. */
export function useHttpExchange(exchanges: Exchanges): HttpPlugin {
  const contexts = new WeakMap<Request, Partial<HttpContext>>();
  return {
    instrumentation: {
      async request({ request }, handle) {
        try {
          await handle();
          const { exchange, res, isStreaming } = contexts.get(request) ?? {};
          if (exchange && !(res instanceof Stream) && !isStreaming) end(exchange, true);
        } catch (error) {
          const { exchange, requestId = randomUUID() } = contexts.get(request) ?? {};
          if (exchange) end(exchange, false);
          const [status, message] = URL.canParse(request.url)
            ? [500, reportBug(error, requestId, exchanges.services.log)]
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
      const exchange = exchanges.open({
        requestId,
        transport: "http",
        authorization: request.headers.get("authorization"),
        cancellation: new Cancellation(),
        mayMutate: json !== undefined,
        mayStream: framing !== undefined,
      });
      serverContext.exchange = exchange;
      if (res instanceof Stream) endWithResponse(exchange, res);
      else endWithSignal(exchange, request.signal);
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
      if (!exchanges.isReady) headers.set("connection", "close");
    },
  };
}
