import { createServer, IncomingMessage } from "node:http";
import { Server as NetServer, type Socket } from "node:net";
import type { Gateway } from "../gateway/gateway.ts";
import { refuseUpgrade } from "../gateway/websocket/upgrades.ts";
import { type Bounds, LIMITS } from "../limits/limits.ts";
import { dropStalledClients } from "../limits/stalled-clients.ts";

/** Longer than a proxy's usual 60 s, so that it is the proxy that closes an idle connection. */
const KEEP_ALIVE_MS = 75_000;

/** Java's client offers HTTP/2 on every request. `gateway.upgrade` would decline that too, but without keep-alive. */
class UpgradesToWebSocketOnly extends IncomingMessage {
  declare offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(offersUpgrade: boolean) {
    this.offersUpgrade = offersUpgrade;
  }
}

export function createHttpServer(gateway: Gateway, { sendingMs, stalledClientMs }: Bounds) {
  const sockets = new Map<Socket, { waiting: number; bytesRead: number }>();
  const { requestListener, upgrade } = gateway;
  const server = createServer({
    IncomingMessage: UpgradesToWebSocketOnly,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: sendingMs,
    connectionsCheckingInterval: Math.ceil(sendingMs / 60),
  });
  server.on("request", (request, response) => {
    const { socket } = request;
    const pipeline = sockets.get(socket);
    if (!pipeline) return;
    const cameWithTheLast = pipeline.bytesRead === socket.bytesRead;
    pipeline.bytesRead = socket.bytesRead;
    if (response.socket && !cameWithTheLast) return requestListener(request, response);
    // A pipelined request waits until the answer before it has gone, and other clients have had a turn.
    if (++pipeline.waiting > LIMITS.pipelinedRequests) return socket.destroy();
    const start = () => {
      pipeline.waiting--;
      setImmediate(requestListener, request, response);
    };
    if (response.socket) start();
    else response.once("socket", start);
  });
  server.on(
    "upgrade",
    (request, stream, head) => upgrade(request, stream, head) || refuseUpgrade(stream, 404),
  );
  server.on("connection", (socket) => {
    sockets.set(
      socket.on("close", () => sockets.delete(socket)),
      { waiting: 0, bytesRead: 0 },
    );
  });
  dropStalledClients(server, stalledClientMs);
  return {
    server,
    // Node counts a connection as idle once its answer is complete, sent or not. Its own `close` would cut that off.
    stopListening: () => NetServer.prototype.close.call(server),
    /** Closes the connections that carry no request, and says how many others remain. */
    closeUnused() {
      if ([...sockets.keys()].every((socket) => socket.writableLength === 0)) server.closeIdleConnections();
      // Browsers open connections ahead of need, and Node doesn't count those as idle.
      for (const socket of sockets.keys()) if (socket.bytesRead === 0) socket.destroy();
      return sockets.size;
    },
    closeAll() {
      server.close();
      for (const socket of sockets.keys()) socket.destroy();
    },
  };
}
