/** The library on a server that is the host's, and serves other things too. */
import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { collect } from "../support/client.ts";
import { activeRun, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { libraryFor } from "../support/library.ts";
import { rawConnection, rawPost } from "../support/raw.ts";
import { ok } from "../support/scripted-api.ts";

const USAGE = "{ usage { id } }";
const WATCH = 'subscription { runUpdated(id: "r") { status } }';
const HTTP2_OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n";
const socketAt = (url, path) => new WebSocket(new URL(path, url.replace("http", "ws")));

test("a WebSocket for another path is left to the server's other listeners", async () => {
  const { url, server, webSocket } = await libraryFor({ "/usage": ok(usage()) });
  const hotReload = new WebSocketServer({ noServer: true });
  server.on("upgrade", (request, stream, head) => {
    if (request.url === "/hmr")
      setImmediate(() => hotReload.handleUpgrade(request, stream, head, (socket) => socket.close(4000)));
  });
  expect((await once(socketAt(url, "/hmr"), "close"))[0]).toBe(4000);
  expect(await collect(webSocket().iterate({ query: USAGE }))).toEqual([
    { data: { usage: { id: "usage" } } },
  ]);
});

test.each([
  ["the command", () => gatewayFor()],
  ["the library, once no other listener has taken it", () => libraryFor({}, {}, {}, { stalledClientMs: 50 })],
])("a WebSocket for another path gets 404 from %s", async (_, start) => {
  const [error] = await once(socketAt((await start()).url, "/other"), "error");
  expect(error.message).toBe("Unexpected server response: 404");
});

test.each([0, 600_000])(
  "a request of %i bytes that offers HTTP/2 is answered over HTTP/1.1",
  async (size) => {
    const { url, api } = await libraryFor({ "/usage": ok(usage()) });
    const { socket, text } = rawConnection(url);
    socket.write(rawPost(USAGE, HTTP2_OFFER, size));
    expect(await text()).toMatch(/^HTTP\/1.1 200 .*\{"data":\{"usage":\{"id":"usage"\}\}\}$/s);
    expect(api.calls).toMatchObject([{ key: "sair_raw" }]);
  },
);

test("so is one for the host's own route, once, though two gateways listen", async () => {
  const { url, server } = await libraryFor();
  const paths = [];
  server
    .removeAllListeners("request")
    .on("request", (request, response) => response.end(`${paths.push(request.url)}`));
  server.on("upgrade", (await libraryFor()).gateway.upgrade);
  const { socket, text } = rawConnection(url);
  socket.write(`GET /own?a=b HTTP/1.1\r\nHost: x\r\n${HTTP2_OFFER}\r\n`);
  expect([(await text()).slice(0, 12), paths]).toEqual(["HTTP/1.1 200", ["/own?a=b"]]);
});

test("an event stream asks middleware not to compress it", async () => {
  const stream = (await libraryFor({ "/runs/r": ok(activeRun("r")) })).subscribe(WATCH);
  await expect.poll(() => stream.response?.headers["cache-control"]).toBe("no-store, no-transform");
});

test("when a client leaves a stream, the host's pending read ends without an error", async () => {
  const { gateway, url } = await libraryFor({ "/runs/r": ok(activeRun("r")) });
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${KEY}`, accept: "text/event-stream" };
  const reader = (
    await gateway.fetch(new Request(`${url}?query=${WATCH}`, { headers, signal: leaving.signal }))
  ).body.getReader();
  while (!`${(await reader.read()).value}`.includes("RUNNING"));
  const pending = reader.read();
  leaving.abort();
  expect((await pending).done).toBe(true);
});
