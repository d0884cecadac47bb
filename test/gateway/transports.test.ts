import { once } from "node:events";
import { ApolloClient, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { createClient } from "graphql-sse";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { codesOf, collect } from "../support/client.ts";
import { activeRun, finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { hang, ok, refuse } from "../support/scripted-api.ts";

const headers = { authorization: `Bearer ${KEY}` };
const USAGE = { query: "{ usage { id } }" };

/** Each follows a subscription with a real client, and resolves when that client takes it for complete. */
const CLIENTS = {
  "graphql-sse": async ({ url }, query, onResult) => {
    for await (const result of createClient({ url, headers }).iterate({ query })) onResult(result);
  },
  "graphql-ws": async ({ webSocket }, query, onResult) => {
    for await (const result of webSocket().iterate({ query })) onResult(result);
  },
  "Apollo multipart": ({ url }, query, onResult) =>
    new ApolloClient({ link: new HttpLink({ uri: url, headers }), cache: new InMemoryCache() })
      .subscribe({ query: gql(query) })
      .forEach(({ data, error }) => {
        onResult({ data, errors: error?.errors });
      }),
};

describe.each(Object.entries(CLIENTS))("%s", (_, follow) => {
  async function whileActive(ending, params?) {
    const gateway = await gatewayFor({ "/runs/r": ok(activeRun("r", params && { params })) });
    const results = [];
    const query = 'subscription { runUpdated(id: "r") { id status params { solverCode } } }';
    const followed = follow(gateway, query, (result) => results.push(result));
    await expect.poll(() => results[0]?.data.runUpdated.status).toBe("RUNNING");
    gateway.api.routes["/runs/r"] = ending;
    await followed;
    return results;
  }

  test("gets an event while the Run is active, and follows it to its end", async () => {
    const params = largeParams();
    params.solverCode += '\r\n--graphql--\r\n\n\nevent: complete\n"\\ \u2028 😀';
    const results = await whileActive(ok(finishedRun("r", { params })), params);
    expect(results.map(({ data }) => data.runUpdated)).toMatchObject([
      { status: "RUNNING", params: { solverCode: params.solverCode } },
      { status: "DONE", params: { solverCode: params.solverCode } },
    ]);
  });

  test("gets the coded error that ends a stream", async () => {
    expect((await whileActive(refuse(401, "REVOKED"))).map(codesOf)).toEqual([[], ["UNAUTHENTICATED"]]);
  });
});

test("a query can be answered as an event stream", async () => {
  const params = largeParams();
  const { subscribe } = await gatewayFor({ "/runs/r": ok(finishedRun("r", { params })) });
  const stream = subscribe('{ run(id: "r") { params { solverCode } } }');
  expect(await stream.ended).toEqual([{ data: { run: { params: { solverCode: params.solverCode } } } }]);
  expect(stream.state).toBe("complete");
});

describe("WebSocket", () => {
  const withHeaders = (sent) =>
    class extends WebSocket {
      constructor(url, protocol) {
        super(url, protocol, { headers: sent });
      }
    };

  test.each([
    { connectionParams: { Authorization: `bearer ${KEY}` } },
    { connectionParams: { AUTHORIZATION: `Bearer ${KEY}` } },
    { connectionParams: undefined, webSocketImpl: withHeaders(headers) },
  ])("takes the key from connectionParams in any letter case, or from the header (%#)", async (options) => {
    const { webSocket, api } = await gatewayFor({ "/usage": ok(usage()) });
    expect(await collect(webSocket(options).iterate(USAGE))).toEqual([{ data: { usage: { id: "usage" } } }]);
    expect(api.calls[0].key).toBe(KEY);
  });

  test.each([{ nested: KEY }, `Bearer ${KEY}\r\nX: y`])(
    "refuses %j as a key, with no call",
    async (authorization) => {
      const { webSocket, api } = await gatewayFor();
      const results = await collect(webSocket({ connectionParams: { authorization } }).iterate(USAGE));
      expect([results.map(codesOf), api.calls]).toEqual([[["UNAUTHENTICATED"]], []]);
    },
  );

  test.each([
    ["http://localhost:5173", "open"],
    ["https://stranger.example", "Unexpected server response: 403"],
    ["null", "Unexpected server response: 403"],
  ])("from %s: %s", async (origin, expected) => {
    const { url } = await gatewayFor();
    const socket = new WebSocket(url.replace("http", "ws"), "graphql-transport-ws", { origin });
    expect(
      await once(socket, "open").then(
        () => "open",
        (error) => error.message,
      ),
    ).toBe(expected);
  });

  test("an invalid operation fails alone, and the socket goes on", async () => {
    const { webSocket } = await gatewayFor({ "/usage": ok(usage()) });
    const client = webSocket({ lazy: false });
    expect((await collect(client.iterate({ query: "{ usage {" }))).map(codesOf)).toEqual([
      ["GRAPHQL_PARSE_FAILED"],
    ]);
    expect((await collect(client.iterate(USAGE))).map(codesOf)).toEqual([[]]);
  });

  test("unsubscribing aborts the read and frees the stream's place", async () => {
    const { webSocket, api } = await gatewayFor(
      { "/runs/r": hang, "/runs/done": ok(finishedRun("done")) },
      { MAX_STREAMS: "1" },
    );
    const client = webSocket({ lazy: false });
    const results = client.iterate({ query: 'subscription { runUpdated(id: "r") { id } }' });
    await expect.poll(() => api.calls).toHaveLength(1);
    await results.return();
    await expect.poll(() => api.calls[0].wasAborted).toBe(true);
    const next = await collect(client.iterate({ query: 'subscription { runUpdated(id: "done") { id } }' }));
    expect(next).toEqual([{ data: { runUpdated: { id: "done" } } }]);
  });
});
