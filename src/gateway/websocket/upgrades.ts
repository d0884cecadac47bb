/** Upgrade requests that don't become one of our WebSockets. */
import { type IncomingMessage, type Server, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";

export function refuseUpgrade(stream: Duplex, status: number, body = ""): void {
  stream
    .on("error", () => {})
    .end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n${body}`, () =>
      stream.destroy(),
    );
}

/**
 * Leaves a request to the server's other listeners, such as Vite's hot reload. Node has already let go of the socket,
 * so if there is no such listener it would stay open for ever, and a reset would crash the process.
 */
export function leaveToOthers({ socket }: IncomingMessage, timeoutMs: number): void {
  const { bytesWritten } = socket;
  const timer = setTimeout(
    () => socket.bytesWritten === bytesWritten && refuseUpgrade(socket, 404),
    timeoutMs,
  );
  timer.unref();
  socket.on("error", () => {}).on("close", () => clearTimeout(timer));
}

const declined = new WeakSet<IncomingMessage>();

/**
 * Java's client and `curl --http2` offer HTTP/2 on an ordinary request. A server that has an `upgrade` listener
 * doesn't answer those, so the request is given back to it without the offer.
 */
export function declineHttp2(request: IncomingMessage, head: Buffer): void {
  // Two gateways may listen on one server.
  if (declined.has(request)) return;
  declined.add(request);
  const { method, url, httpVersion, rawHeaders, socket } = request;
  // With keep-alive, each further request would add the server's `connection` listeners to this socket again.
  const lines = [`${method} ${url} HTTP/${httpVersion}`, "Connection: close"];
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const [name = "", value] = rawHeaders.slice(index, index + 2);
    if (!/^(connection|upgrade|http2-settings)$/i.test(name)) lines.push(`${name}: ${value}`);
  }
  socket.unshift(Buffer.concat([Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1"), head]));
  const { server } = socket as typeof socket & { server: Server };
  server.emit("encrypted" in socket ? "secureConnection" : "connection", socket);
}
