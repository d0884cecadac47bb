import type { Server, Socket } from "node:net";
import { LIMITS } from "./limits.ts";

/** Node's public counts move only when a whole write is done, which may take a slow client minutes. */
type CountingSocket = Socket & { _handle?: { bytesWritten: number; writeQueueSize: number } };

/**
 * Drops each connection that has bytes waiting and has taken none for `timeoutMs`, whatever it asked for.
 * Node's own timeout won't do: anything that the client sends resets it.
 */
export function dropStalledClients(server: Server, timeoutMs: number = LIMITS.stalledClientMs): void {
  const progress = new Map<CountingSocket, { sent: number; at: number }>();
  let sweeps: NodeJS.Timeout | undefined;

  function sweep(): void {
    const now = performance.now();
    for (const [socket, last] of progress) {
      const { bytesWritten = 0, writeQueueSize = 0 } = socket._handle ?? {};
      const sent = bytesWritten - writeQueueSize;
      if (writeQueueSize === 0 || sent !== last.sent) Object.assign(last, { sent, at: now });
      else if (now - last.at >= timeoutMs) socket.destroy();
    }
  }

  server.on("connection", (socket) => {
    if (progress.size === 0) sweeps = setInterval(sweep, timeoutMs / 30);
    progress.set(socket, { sent: 0, at: performance.now() });
    socket.on("close", () => progress.delete(socket) && progress.size === 0 && clearInterval(sweeps));
  });
}
