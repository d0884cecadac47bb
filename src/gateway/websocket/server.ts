import { randomUUID } from "node:crypto";
import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { DEPRECATED_GRAPHQL_WS_PROTOCOL, GRAPHQL_TRANSPORT_WS_PROTOCOL } from "graphql-ws";
import {
  composeInstrumentation,
  getInstrumented,
  type Instrumentation,
  type Plugin,
  type YogaInitialContext,
  type YogaServerInstance,
} from "graphql-yoga";
import { WebSocketServer } from "ws";
import { LIMITS } from "../../limits/limits.ts";
import type { Exchanges, Outcome } from "../exchanges.ts";
import { isAllowedOrigin } from "../plugins/use-cors.ts";
import { isAt } from "../plugins/use-routes.ts";
import { ClientSocket } from "./client-socket.ts";
import { Conversation, type RunOperation } from "./conversation.ts";

/** The older one is taken only to be refused in words: a browser shows nothing of a failed handshake. */
const PROTOCOLS = [GRAPHQL_TRANSPORT_WS_PROTOCOL, DEPRECATED_GRAPHQL_WS_PROTOCOL];

/** GraphQL over WebSocket. Its operations pass the same hooks as those that come over HTTP. */
export function openWebSocketDoor(
  yoga: YogaServerInstance<object, object>,
  plugins: Plugin[],
  exchanges: Exchanges,
) {
  const requestIds = new WeakMap<IncomingMessage, string>();
  const sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: LIMITS.requestBytes,
    // One message for each turn of the event loop, so that a flood of them holds up nobody else.
    allowSynchronousEvents: false,
    handleProtocols: (offered) => PROTOCOLS.find((protocol) => offered.has(protocol)) ?? false,
    WebSocket: ClientSocket,
  }).on("headers", (headers, request) => headers.push(`X-Request-Id: ${requestIds.get(request)}`));
  const instrumentation = composeInstrumentation<Instrumentation<YogaInitialContext>>(
    plugins.flatMap((plugin) => plugin.instrumentation ?? []),
  );

  function runnerFor(req: IncomingMessage, url: URL): RunOperation {
    return async (params, exchange) => {
      const { authorization, requestId } = exchange;
      const headers = { ...req.headers, ...(typeof authorization === "string" && { authorization }) };
      const request = new yoga.fetchAPI.Request(url, {
        method: "POST",
        headers: headers as Record<string, string>,
      });
      const context = { req, request, params, requestId, exchange, waitUntil: yoga.waitUntil };
      const run = getInstrumented({ context, request }).asyncFn(
        instrumentation?.operation,
        yoga.getResultForParams,
      );
      return (await run({ params, request }, context)) as Outcome;
    };
  }

  return function upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const { origin, host, authorization } = request.headers;
    const refuse = (status: number) =>
      void stream
        .on("error", () => {})
        .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`, () =>
          stream.destroy(),
        );
    const url = URL.parse(`http://${host ?? "localhost"}${request.url}`);
    // Browsers apply no CORS to a WebSocket, so we apply its rules: our own origin and the allowed ones.
    const isWelcome =
      !origin ||
      isAllowedOrigin(origin, exchanges.services.config.CORS_ORIGINS) ||
      URL.parse(origin)?.host === host;
    if (!url || !isAt(yoga.graphqlEndpoint, url)) refuse(404);
    else if (!isWelcome) refuse(403);
    else {
      const requestId = randomUUID();
      requestIds.set(request, requestId);
      sockets.handleUpgrade(request, stream, head, (socket) => {
        new Conversation(socket, { requestId, authorization }, runnerFor(request, url), exchanges).start(
          stream,
        );
      });
    }
  };
}
