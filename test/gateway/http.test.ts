import { request } from "node:http";
import { serverAudits } from "graphql-http";
import { describe, expect, test } from "vitest";
import { codesOf } from "../support/client.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok } from "../support/scripted-api.ts";

const TYPENAME = JSON.stringify({ query: "{ __typename }" });

test("every audit of graphql-http passes", async () => {
  const { url } = await gatewayFor();
  const results = await Promise.all(serverAudits({ url }).map((audit) => audit.fn()));
  expect(results.length).toBeGreaterThan(50);
  expect(
    results.filter(({ status }) => status !== "ok").map(({ name, reason }) => `${name}: ${reason}`),
  ).toEqual([]);
});

test.each([
  ["/healthz", 200],
  ["/readyz", 200],
  ["/graphql/?query={__typename}", 200],
  ["/", 302],
  ["/health", 404],
  ["/x/graphql", 404],
  ["/metrics", 404],
  ["/graphiql/../package.json", 404],
])("GET %s is %i, uncached, and calls no API", async (path, status) => {
  const { url, api } = await gatewayFor();
  const response = await fetch(new URL(path, url), { redirect: "manual" });
  expect(response.status).toBe(status);
  expect(response.headers.get("cache-control")).toBe("no-store");
  expect(api.calls).toEqual([]);
});

test("a request's id is returned and logged, and an operation is logged only at debug", async () => {
  const quiet = await gatewayFor();
  await quiet.post(TYPENAME);
  expect(quiet.logs).toEqual([]);

  const { post, logs } = await gatewayFor({}, { LOG_LEVEL: "DEBUG" });
  const response = await post(JSON.stringify({ query: "query Mine { usage { id } }" }), {
    headers: { "x-request-id": "x" },
  });
  const requestId = response.headers.get("x-request-id");
  expect(requestId).toHaveLength(36);
  expect(logs).toMatchObject([{ requestId, type: "query", name: "Mine", errors: ["NOT_FOUND"] }]);
});

test.each([
  ["a form", { headers: { "content-type": "application/x-www-form-urlencoded" } }, 415],
  ["a PUT", { method: "PUT" }, 405],
  ["a batch", { body: `[${TYPENAME}]` }, 400],
  ["bytes that are not UTF-8", { body: Buffer.from('{"query":"{__typename} #\xff"}', "latin1") }, 400],
  ["an Accept that we can't meet", { headers: { accept: "image/png" } }, 406],
  [
    "a subscription that accepts only JSON",
    { headers: { accept: "application/json" }, body: '{"query":"subscription{usageUpdated{id}}"}' },
    406,
  ],
])("%s is refused with a code", async (_, init, status) => {
  const { post, api } = await gatewayFor();
  const response = await post(TYPENAME, init);
  expect([response.status, codesOf(await response.json())]).toEqual([status, ["BAD_REQUEST"]]);
  expect(api.calls).toEqual([]);
});

test("a body with a byte-order mark, CRLF, odd letter case and no length works like the clean form", async () => {
  const { post } = await gatewayFor({ "/usage": ok(usage()) });
  const pieces = ['\ufeff{\r\n"query": "{ usage', ' {\\r\\n id } }"}\r\n'].map((piece) => Buffer.from(piece));
  const headers = {
    "content-type": "Application/JSON; Charset=UTF-8",
    accept: "APPLICATION/json; charset=UTF-8",
  };
  const response = await post(ReadableStream.from(pieces), { headers });
  expect(await response.json()).toEqual({ data: { usage: { id: "usage" } } });
});

test("a client that offers to upgrade to HTTP/2 is answered over HTTP/1.1", async () => {
  const { url } = await gatewayFor();
  const headers = { "content-type": "application/json", connection: "Upgrade", upgrade: "h2c" };
  const response = await new Promise((resolve) =>
    request(url, { method: "POST", headers }, resolve).end(TYPENAME),
  );
  expect((await response.toArray()).join("")).toBe('{"data":{"__typename":"Query"}}');
});

test("a repeated document gets every check that it got the first time", async () => {
  const { post, url } = await gatewayFor();
  const codes = async (params) => codesOf(await (await post(JSON.stringify(params))).json());
  const invalid = "query A { nope } query B { __typename }";
  const valid = "query A($skip: Boolean!) { __typename @skip(if: $skip) } mutation B { __typename }";
  for (let repeat = 0; repeat < 5; repeat++) {
    expect(await codes({ query: invalid })).toEqual(["OPERATION_RESOLUTION_FAILURE"]);
    expect(await codes({ query: invalid, operationName: "B" })).toEqual(["GRAPHQL_VALIDATION_FAILED"]);
    expect(await codes({ query: valid, operationName: "A", variables: { skip: false } })).toEqual([]);
    expect(await codes({ query: valid, operationName: "A" })).toEqual(["BAD_USER_INPUT"]);
    expect(await codes({ query: valid, operationName: "A", variables: "no" })).toEqual(["BAD_REQUEST"]);
    expect((await fetch(`${url}?${new URLSearchParams({ query: valid, operationName: "B" })}`)).status).toBe(
      405,
    );
  }
});

describe("CORS", () => {
  const LISTED = "HTTPS://App.Example.com/ , https://other.example";

  test.each([
    ["", "http://localhost:5173", true],
    ["", "https://127.0.0.1", true],
    ["", "http://app.localhost:3000", true],
    ["", "http://[::1]:3000", true],
    ["", "https://stranger.example", false],
    ["", "http://localhost.stranger.example", false],
    ["", "null", false],
    [LISTED, "https://app.example.com", true],
    [LISTED, "http://localhost:5173", false],
    [LISTED, "null", false],
    ["*", "https://stranger.example", true],
  ])("with CORS_ORIGINS=%j, %s is allowed: %s", async (CORS_ORIGINS, origin, isAllowed) => {
    const { url, post } = await gatewayFor({}, { CORS_ORIGINS });
    const asking = {
      origin,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    };
    const preflight = await fetch(url, { method: "OPTIONS", headers: asking });
    expect(preflight.headers.get("access-control-allow-headers")).toBe(isAllowed ? "authorization" : null);
    for (const { headers } of [preflight, await post(TYPENAME, { headers: { origin } })]) {
      expect(headers.get("access-control-allow-origin")).toBe(
        isAllowed ? (CORS_ORIGINS === "*" ? "*" : origin) : null,
      );
      expect(headers.get("access-control-allow-credentials")).toBeNull();
      expect(headers.get("vary")).toBe("Origin");
    }
  });
});

test("metrics count operations, calls, savings and streams, with no label from a caller", async () => {
  const { query, subscribe, gateway } = await gatewayFor(
    { "/usage": ok(usage()) },
    { METRICS_PORT: "0", POLL_INTERVAL_MS: "60000" },
  );
  await query('query MyName { run(id: "my-run") { id } }');
  await query("{ myField }");
  const streams = [subscribe("subscription { usageUpdated { id } }")];
  await expect.poll(() => streams[0].events).toHaveLength(1);
  const text = await (await fetch(gateway.metricsUrl)).text();
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'graphql_operations_total{transport="http",type="query",outcome="ok"} 1',
      'graphql_operations_total{transport="http",type="invalid",outcome="error"} 1',
      'upstream_requests_total{route="run",outcome="client_error"} 1',
      'upstream_requests_total{route="usage",outcome="ok"} 1',
      "# TYPE upstream_calls_saved_total counter",
      "open_streams 1",
    ]),
  );
  expect(text).not.toMatch(/MyName|my-run|myField|sair_/);
});
