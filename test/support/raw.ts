import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";

/** A TCP connection to a gateway, which reads nothing until `text` is called. */
export function rawConnection(url) {
  const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  const closed = new Promise((resolve) => socket.on("close", resolve));
  async function text() {
    const chunks = [];
    socket.on("data", (chunk) => chunks.push(chunk));
    await closed;
    return chunks.join("");
  }
  return { socket, closed, text };
}

export function rawPost(query, headers = "", size = 0) {
  const body = JSON.stringify({ query }).padEnd(size);
  return `POST /graphql HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sair_raw\r\n${headers}Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
}

/** A WebSocket with no GraphQL client behind it. */
export async function rawWebSocket(
  url,
  { protocol = "graphql-transport-ws", greets = true, key = "sair_raw" } = {},
) {
  const socket = new WebSocket(url.replace("http", "ws"), protocol).on("error", () => {});
  onTestFinished(() => socket.terminate());
  const messages = [];
  socket.on("message", (text) => messages.push(JSON.parse(text)));
  const closed = new Promise((resolve) => socket.on("close", (code, reason) => resolve([code, `${reason}`])));
  const say = (message) => socket.send(JSON.stringify(message));
  await once(socket, "open");
  if (greets) {
    say({ type: "connection_init", payload: { authorization: `Bearer ${key}` } });
    await once(socket, "message");
    messages.length = 0;
  }
  return { socket, messages, closed, say };
}
