import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { listen } from "../../src/base/listen.ts";

/** A relay on loopback in front of `url`, which can break its connections as a network does. */
export async function tcpRelay(url) {
  const target = new URL(url);
  const links = [];
  const server = createServer((client) => {
    const upstream = connect(target.port, target.hostname);
    const link = { client, upstream, sent: "" };
    links.push(link);
    client.on("data", (bytes) => {
      link.sent += bytes;
    });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on("error", () => {}).on("close", () => to.destroy());
      from.pipe(to);
    }
  });
  const cut = (text = "") => {
    for (const { client, sent } of links) if (sent.includes(text)) client.destroy();
  };
  const origin = await listen(server, "127.0.0.1", 0);
  const close = () => {
    server.close();
    cut();
  };
  onTestFinished(close);
  return {
    url: origin + target.pathname,
    /** All that each connection has sent, of those that carried this text. */
    carrying: (text) => links.map(({ sent }) => sent).filter((sent) => sent.includes(text)),
    /** Closes the connections that carried this text. */
    cut,
    /** Closes every connection, and takes no more until `reopen`. */
    close,
    reopen: () => listen(server, "127.0.0.1", Number(new URL(origin).port)),
    /** The open connections stay open when the other end dies, as a forwarder's may. */
    outliveTarget() {
      for (const { client, upstream } of links) upstream.unpipe(client).removeAllListeners("close");
    },
    /** The open connections stay open, and carry nothing more. */
    freeze() {
      for (const { client, upstream } of links) {
        client.unpipe(upstream);
        upstream.unpipe(client);
      }
    },
  };
}
