import { randomUUID } from "node:crypto";
import type { WebSocket } from "ws";
import type { Cancellation } from "../../base/cancellation.ts";

/** Drops a client that answers no ping. A pong counts only if it echoes the ping, which takes reading it. */
export function keepPinging(socket: WebSocket, life: Cancellation, patienceMs: number): void {
  let token: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  const after = (ms: number, action: () => void) => {
    clearTimeout(timer);
    if (!life.reason) timer = setTimeout(action, ms);
  };
  // While we don't read, its pong can't reach us.
  const awaitPong = () => after(patienceMs, () => (socket.isPaused ? awaitPong() : socket.terminate()));
  const ping = () => {
    token = randomUUID();
    socket.ping(token, undefined, awaitPong);
  };
  socket.on("pong", (echo) => {
    if (`${echo}` !== token) return;
    token = undefined;
    after(patienceMs / 3, ping);
  });
  life.onCancel(() => clearTimeout(timer));
  after(patienceMs / 3, ping);
}
