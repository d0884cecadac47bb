/** A host that keeps SAIR keys on its server, and gives the browser only a cookie. */
import { once } from "node:events";
import { request } from "node:http";
import { useGraphQLSSE } from "@graphql-yoga/plugin-graphql-sse";
import { useResponseCache } from "@graphql-yoga/plugin-response-cache";
import { GraphQLError } from "graphql";
import { createClient } from "graphql-sse";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { codesOf, collect } from "../support/client.ts";
import { usage } from "../support/fixtures.ts";
import { libraryFor } from "../support/library.ts";
import { watchPools } from "../support/pools.ts";
import { ok } from "../support/scripted-api.ts";

const USAGE = "{ usage { id } }";
const WATCH = "subscription { usageUpdated { id } }";
const CREATE =
  'mutation { createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { runId } }';
const ROUTES = { "/usage": ok(usage()), "POST /runs": ok({ runId: "new" }), "*": ok({ items: [] }) };

async function hostFor({ settings = {}, plugins = [useGraphQLSSE()] } = {}) {
  const keys = new Map([
    ["session=1", "sair_one"],
    ["session=2", " sair_two\r\n"],
  ]);
  const resolveKey = async ({ request, connectionParams }) => {
    const key = keys.get(connectionParams?.session ?? request.headers.get("cookie"));
    if (key instanceof Error) throw key;
    return key;
  };
  const host = await libraryFor(ROUTES, { resolveKey, plugins }, { POLL_INTERVAL_MS: "60000", ...settings });
  return { ...host, keys, keysUsed: () => [...new Set(host.api.calls.splice(0).map(({ key }) => key))] };
}

const withHeaders = (headers) =>
  class extends WebSocket {
    constructor(url, protocol) {
      super(url, protocol, { headers });
    }
  };
const firstOf = async (results) => {
  for await (const result of results) return result;
};
const overSse = (path) => (host, cookie) =>
  firstOf(
    createClient({ url: host.url + path, headers: { cookie }, retryAttempts: 0 }).iterate({ query: WATCH }),
  );

test.each([
  ["HTTP", (host, cookie) => host.query(USAGE, {}, { headers: { cookie } })],
  [
    "gateway.fetch",
    async ({ gateway, url }, cookie) =>
      (await gateway.fetch(`${url}?query=${USAGE}`, { headers: { cookie } })).json(),
  ],
  ["Server-Sent Events", overSse("")],
  ["the graphql-sse plugin", overSse("/stream")],
  [
    "a WebSocket's cookie",
    (host, cookie) =>
      firstOf(host.webSocket({ webSocketImpl: withHeaders({ cookie }) }).iterate({ query: WATCH })),
  ],
  [
    "a WebSocket's connectionParams",
    (host, session) => firstOf(host.webSocket({ connectionParams: { session } }).iterate({ query: USAGE })),
  ],
])("over %s, each session uses its own key, and a bearer token is no key", async (_, send) => {
  const host = await hostFor();
  expect([codesOf(await send(host, "session=1")), host.keysUsed()]).toEqual([[], ["sair_one"]]);
  expect([codesOf(await send(host, "session=2")), host.keysUsed()]).toEqual([[], ["sair_two"]]);
  const refused = await send(host, "session=unknown");
  expect([codesOf(refused), host.keysUsed()]).toEqual([["UNAUTHENTICATED"], []]);
  expect(refused.errors[0].message).not.toContain("Bearer");
});

test("on an open socket, each operation's key is resolved again, and its memory counts for that key", async () => {
  const pools = watchPools();
  const { webSocket, keys, keysUsed } = await hostFor();
  const socket = webSocket({ lazy: false, connectionParams: { session: "session=1" } });
  const ask = async () => [(await collect(socket.iterate({ query: USAGE }))).flatMap(codesOf), keysUsed()];
  expect(await ask()).toEqual([[], ["sair_one"]]);
  keys.set("session=1", "sair_rotated");
  expect(await ask()).toEqual([[], ["sair_rotated"]]);
  const stream = socket.iterate({ query: WATCH });
  await stream.next();
  expect(pools.heldBy("sair_rotated requests")).toBeGreaterThan(0);
  await stream.return();
  await expect.poll(() => pools.heldBy("")).toBe(0);
  keysUsed();
  keys.delete("session=1");
  expect(await ask()).toEqual([["UNAUTHENTICATED"], []]);
});

test.each([
  ["a key that can't go in a header", "sair one\nX: y", "UNAUTHENTICATED"],
  ["a GraphQLError", new GraphQLError("Banned.", { extensions: { code: "BANNED" } }), "BANNED"],
  ["any other error", new Error("sair one"), "INTERNAL_SERVER_ERROR"],
])("from resolveKey, %s ends the operation with no call", async (_, outcome, code) => {
  const { query, webSocket, keys, api } = await hostFor();
  keys.set("session=1", outcome);
  const answers = [
    await query(USAGE, {}, { headers: { cookie: "session=1" } }),
    ...(await collect(webSocket({ connectionParams: { session: "session=1" } }).iterate({ query: USAGE }))),
  ];
  expect([answers.map(codesOf), api.calls]).toEqual([[[code], [code]], []]);
  expect(JSON.stringify(answers)).not.toContain("sair one");
});

test("the documented response cache keeps sessions apart", async () => {
  const cache = useResponseCache({ session: (request) => request.headers.get("cookie"), ttl: 60_000 });
  const { query, api } = await hostFor({ plugins: [cache] });
  const codes = [];
  for (const cookie of ["session=1", "session=1", "session=2", "session=unknown"])
    codes.push(...codesOf(await query(USAGE, {}, { headers: { cookie } })));
  expect([codes, api.calls.map(({ key }) => key)]).toEqual([["UNAUTHENTICATED"], ["sair_one", "sair_two"]]);
});

describe("a page on another origin", () => {
  // Not fetch, which would set Host itself.
  async function send(url, method, headers, body?) {
    const outgoing = request(url, { method, headers: { ...headers, "content-type": "application/json" } });
    const [response] = await once(outgoing.end(body), "response");
    await response.toArray();
    return response;
  }
  async function statusesFor({ url }, pageHeaders) {
    const headers = { host: "app.example", cookie: "session=1", ...pageHeaders };
    const socket = new WebSocket(url.replace("http", "ws"), "graphql-transport-ws", { headers });
    const opened = once(socket, "open").then(
      () => socket.terminate() ?? 200,
      (error) => Number(error.message.slice(-3)),
    );
    const responses = [
      await send(url, "POST", headers, JSON.stringify({ query: CREATE })),
      await send(`${url}?query=${USAGE}`, "GET", headers),
      await send(`${url}/stream?query=${USAGE}`, "GET", { ...headers, accept: "text/event-stream" }),
    ];
    return [...responses.map(({ statusCode }) => statusCode), await opened];
  }

  test.each([
    ["", { origin: "https://stranger.example" }],
    ["", { origin: "http://localhost:5173" }],
    ["", { origin: "http://app.example:8080" }],
    ["", { origin: "https://sub.app.example", "sec-fetch-site": "same-site" }],
    ["", { origin: "http://app.example", "sec-fetch-site": "cross-site" }],
    ["", { origin: "http://app.example", "x-forwarded-proto": "https" }],
    ["", { origin: "null" }],
    ["", { "sec-fetch-site": "cross-site" }],
    ["", { referer: "http://stranger.example/page" }],
    ["*", { origin: "https://stranger.example" }],
    ["https://front.example", { origin: "http://front.example" }],
  ])("can't create a Run, read, or open a socket: CORS_ORIGINS=%j, %j", async (CORS_ORIGINS, headers) => {
    const host = await hostFor({ settings: { CORS_ORIGINS } });
    expect([await statusesFor(host, headers), host.api.calls]).toEqual([[403, 403, 403, 403], []]);
    const preflight = await send(host.url, "OPTIONS", { host: "app.example", ...headers });
    expect([preflight.statusCode, preflight.headers["access-control-allow-origin"]]).toEqual([
      403,
      undefined,
    ]);
  });

  test.each([
    {},
    { origin: "http://app.example" },
    { origin: "https://app.example", host: "APP.example:443" },
    { origin: "https://public.example", "sec-fetch-site": "same-origin" },
    { origin: "https://front.example", "sec-fetch-site": "cross-site" },
  ])("is told apart from our own pages, listed ones and programs: %j", async (headers) => {
    const host = await hostFor({ settings: { CORS_ORIGINS: "https://front.example" } });
    expect(await statusesFor(host, headers)).toEqual([200, 200, 200, 200]);
    expect(host.api.callsTo("POST /runs")).toMatchObject([{ key: "sair_one" }]);
  });

  test("may send its cookies if it is listed", async () => {
    const origin = "https://front.example";
    const { url } = await hostFor({ settings: { CORS_ORIGINS: origin } });
    expect((await send(url, "OPTIONS", { origin })).headers).toMatchObject({
      "access-control-allow-origin": origin,
      "access-control-allow-credentials": "true",
    });
  });

  test("gets no key through a host's own route either", async () => {
    const { gateway, url, api } = await hostFor();
    const request = new Request(url, {
      headers: { cookie: "session=1", origin: "https://stranger.example" },
    });
    const { schema, parse, execute, contextFactory } = gateway.getEnveloped({ request });
    const answer = await execute({ schema, document: parse(USAGE), contextValue: await contextFactory() });
    expect([codesOf(answer), api.calls]).toEqual([["FORBIDDEN"], []]);
  });
});
