import { createServer, IncomingMessage, type Server } from "node:http";
import { Server as NetServer, type Socket } from "node:net";
import type { Router } from "./router.ts";

/** Longer than a proxy's usual 60 s, so that it is the proxy that closes an idle connection. */
const KEEP_ALIVE_MS = 75_000;
const REQUEST_TIMEOUT_MS = 60_000;

/** Node takes any Upgrade header for a hand-over, but some clients, Java's for one, offer HTTP/2 on every request. */
class UpgradesToWebSocketOnly extends IncomingMessage {
  declare offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(offersUpgrade: boolean) {
    this.offersUpgrade = offersUpgrade;
  }
}

export interface HttpServer {
  server: Server;
  stopListening(): void;
  /** Closes the connections that carry no request, and says how many others remain. */
  closeUnused(): number;
  closeAll(): void;
}

export function createHttpServer(router: Router, maxConnections: number): HttpServer {
  const sockets = new Set<Socket>();
  const server = createServer(
    {
      IncomingMessage: UpgradesToWebSocketOnly,
      keepAliveTimeout: KEEP_ALIVE_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
    },
    router.onRequest,
  );
  server.maxConnections = maxConnections;
  server.on("upgrade", router.onUpgrade).on("connection", (socket) => {
    // Each request on a connection listens for its close, and a client may pipeline many.
    sockets.add(socket.setMaxListeners(0).on("close", () => sockets.delete(socket)));
  });
  return {
    server,
    // Node counts a connection as idle once its answer is complete, sent or not. Its own `close` would cut that off.
    stopListening: () => NetServer.prototype.close.call(server),
    closeUnused() {
      if ([...sockets].every((socket) => socket.writableLength === 0)) server.closeIdleConnections();
      // Browsers open connections ahead of need, and Node doesn't count those as idle.
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
      return sockets.size;
    },
    closeAll() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
