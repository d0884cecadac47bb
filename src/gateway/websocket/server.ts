import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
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
import { isAt } from "../plugins/use-routes.ts";
import { type Outcome, REQUEST_STATE } from "../request-state.ts";
import type { Services } from "../services.ts";
import { ClientSocket } from "./client-socket.ts";
import { Connection, type RunOperation } from "./connection.ts";
import { declineHttp2, leaveToOthers, refuseUpgrade } from "./upgrades.ts";

/** The older protocol is accepted only so that we can say why it is refused: a browser hides a failed handshake. */
const PROTOCOLS = [GRAPHQL_TRANSPORT_WS_PROTOCOL, DEPRECATED_GRAPHQL_WS_PROTOCOL];

/** GraphQL over WebSocket. Its operations pass the same hooks as those that come over HTTP. */
export function createUpgradeListener(
  yoga: YogaServerInstance<object, object>,
  plugins: Plugin[],
  services: Services,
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

  function requestOf(req: IncomingMessage, url: URL, authorization?: unknown): Request {
    const headers = { ...req.headers, ...(typeof authorization === "string" && { authorization }) };
    return new yoga.fetchAPI.Request(url, { method: "POST", headers: headers as Record<string, string> });
  }

  function runnerFor(req: IncomingMessage, url: URL): RunOperation {
    return async (params, state, connection) => {
      const request = requestOf(req, url, state.arrival.authorization);
      const context = {
        req,
        request,
        params,
        requestId: state.requestId,
        waitUntil: yoga.waitUntil,
        [REQUEST_STATE]: state,
        get connectionParams() {
          return connection.params;
        },
      };
      await state.resolveKey(context);
      connection.socket.chargeTo(state.key);
      const run = getInstrumented({ context, request }).asyncFn(
        instrumentation?.operation,
        yoga.getResultForParams,
      );
      return (await run({ params, request }, context)) as Outcome;
    };
  }

  return function upgrade(req: IncomingMessage, stream: Duplex, head: Buffer): boolean {
    const { host = "localhost", authorization, upgrade = "" } = req.headers;
    const url = URL.parse(`${"encrypted" in stream ? "https" : "http"}://${host}${req.url}`);
    if (/^h2c\b/i.test(upgrade)) {
      declineHttp2(req, head);
    } else if (!url || !isAt(yoga.graphqlEndpoint, url)) {
      leaveToOthers(req, services.bounds.stalledClientMs);
      return false;
    } else if (process.versions.bun) {
      // Bun replaces ws with its own, which has none of the hooks that our limits need.
      refuseUpgrade(stream, 501, "Under Bun, subscribe over Server-Sent Events.\n");
    } else if (services.origins.refuses(requestOf(req, url))) {
      // Browsers apply no CORS to a WebSocket.
      refuseUpgrade(stream, 403);
    } else {
      const requestId = randomUUID();
      requestIds.set(req, requestId);
      sockets.handleUpgrade(req, stream, head, (socket) => {
        new Connection(socket, { requestId, authorization }, runnerFor(req, url), services).start(stream);
      });
    }
    return true;
  };
}
