import { randomUUID } from "node:crypto";
import type { WebSocket } from "ws";
import type { Cancellation } from "../../base/cancellation.ts";

/** Drops a client that answers no ping. A pong counts only if it echoes the ping, which shows that the client reads. */
export function keepPinging(socket: WebSocket, life: Cancellation, timeoutMs: number): void {
  let token: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  const after = (ms: number, action: () => void) => {
    clearTimeout(timer);
    if (!life.reason) timer = setTimeout(action, ms);
  };
  // While we have paused reading, its pong can't reach us, so that time doesn't count.
  const awaitPong = () => after(timeoutMs, () => (socket.isPaused ? awaitPong() : socket.terminate()));
  const ping = () => {
    token = randomUUID();
    socket.ping(token, undefined, awaitPong);
  };
  socket.on("pong", (echo) => {
    if (`${echo}` !== token) return;
    token = undefined;
    after(timeoutMs / 3, ping);
  });
  life.onCancel(() => clearTimeout(timer));
  after(timeoutMs / 3, ping);
}
