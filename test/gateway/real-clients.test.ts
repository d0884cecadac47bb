import { hash } from "node:crypto";
import { createServer, request } from "node:http";
import { gzipSync } from "node:zlib";
import { ApolloClient, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { Client, fetchExchange } from "@urql/core";
import { persistedExchange } from "@urql/exchange-persisted";
import { createClient } from "graphql-sse";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../examples/clients/apollo.ts";
import { listen } from "../../src/base/listen.ts";
import { collect } from "../support/client.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { rawWebSocket } from "../support/raw.ts";
import { ok } from "../support/scripted-api.ts";

const query = "{ usage { id } }";
const headers = { authorization: `Bearer ${KEY}` };
const sha256 = async (text) => hash("sha256", text);
const posted = async ({ post }, body, headers?) => (await post(body, { headers })).json();
const withParams = (params) => (gateway) => posted(gateway, JSON.stringify({ query, ...params }));

test.each(
  Object.entries({
    "graphql-sse with a second Content-Type": async ({ url }) => {
      const client = createClient({ url, headers: { ...headers, "Content-Type": "application/json" } });
      return (await collect(client.iterate({ query })))[0];
    },
    "Apollo's persisted query link": ({ url }) => {
      const link = new PersistedQueryLink({ sha256 }).concat(new HttpLink({ uri: url, headers }));
      return new ApolloClient({ link, cache: new InMemoryCache() }).query({ query: gql(query) });
    },
    "urql's persisted exchange": ({ url }) => {
      const exchanges = [persistedExchange({ generateHash: sha256 }), fetchExchange];
      return new Client({ url, exchanges, fetchOptions: { headers } }).query(query, {}).toPromise();
    },
    "a body with an extra id": withParams({ id: "UsageQuery" }),
    "blank variables": withParams({ variables: "" }),
    "a blank operationName": withParams({ operationName: "" }),
    "a bare document": (gateway) => posted(gateway, query, { "content-type": "application/graphql" }),
    "a GET with Java's Accept": async ({ url }) => {
      const accept = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2";
      return (await fetch(`${url}?query=${query}`, { headers: { ...headers, accept } })).json();
    },
    "the key under connectionParams.headers": async ({ webSocket }) =>
      (await collect(webSocket({ connectionParams: { headers } }).iterate({ query })))[0],
    "the documented Apollo set-up, with no WebSocket": ({ url }) => {
      vi.stubGlobal("WebSocket", undefined);
      onTestFinished(() => vi.unstubAllGlobals());
      return connect(url, KEY).client.query({ query: gql(query) });
    },
  }),
)("%s gets the data", async (_, send) => {
  const gateway = await gatewayFor({ "/usage": ok(usage()) });
  expect((await send(gateway)).data).toMatchObject({ usage: { id: "usage" } });
  expect(gateway.api.calls.map(({ key }) => key)).toEqual([KEY]);
});

test("a stale operationName is named", async () => {
  expect((await withParams({ operationName: "Old" })(await gatewayFor())).errors).toMatchObject([
    { message: expect.stringContaining('"Old"'), extensions: { code: "OPERATION_RESOLUTION_FAILURE" } },
  ]);
});

test("a gzip body is told what to send", async () => {
  const { post } = await gatewayFor();
  const response = await post(gzipSync(JSON.stringify({ query })), {
    headers: { "content-encoding": "gzip" },
  });
  expect([response.status, await response.text()]).toEqual([
    415,
    expect.stringContaining("uncompressed JSON"),
  ]);
});

test("a browser that follows a link with a query gets GraphiQL", async () => {
  const { url } = await gatewayFor();
  const accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
  expect(await (await fetch(`${url}?query=${query}`, { headers: { accept } })).text()).toContain(
    "<!doctype html>",
  );
});

test("the older WebSocket protocol is told which to use", async () => {
  const { closed, messages } = await rawWebSocket((await gatewayFor()).url, {
    protocol: "graphql-ws",
    greets: false,
  });
  const advice = expect.stringContaining("graphql-transport-ws");
  expect([await closed, messages]).toEqual([
    [4406, advice],
    [{ type: "connection_error", payload: { message: advice } }],
  ]);
});

test.each(["/sair/", "/sair/graphql/"])(
  "behind a proxy, %s leads to GraphiQL and its files",
  async (path) => {
    const { url } = await gatewayFor();
    const proxy = createServer((incoming, outgoing) => {
      if (!incoming.url.startsWith("/sair/")) return outgoing.writeHead(404).end();
      const forward = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      request(new URL(incoming.url.slice("/sair".length), url), { headers: incoming.headers }, forward).end();
    });
    onTestFinished(() => proxy.close().closeAllConnections());
    const page = await fetch((await listen(proxy, "127.0.0.1", 0)) + path, {
      headers: { accept: "text/html" },
    });
    const files = [...(await page.text()).matchAll(/(?:href|src)="(?!data:)(.*?)"/g)].map(
      async ([, file]) => {
        const response = await fetch(new URL(file, page.url), { headers: { "accept-encoding": "identity" } });
        await response.arrayBuffer();
        return response.headers.get("content-type").split(";")[0];
      },
    );
    expect(await Promise.all(files)).toEqual(["text/css", "text/javascript"]);
  },
);
