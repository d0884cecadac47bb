import { GraphQLError } from "graphql";
import { mergeSchemas } from "graphql-yoga";
import { describe, expect, test, vi } from "vitest";
import { useCompiler } from "../../src/cli/plugins/use-compiler.ts";
import { buildSchema } from "../../src/schema/schema.ts";
import { codesOf, collect } from "../support/client.ts";
import { finishedRun } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { OPERATION_HOOKS } from "../support/hooks.ts";
import { rawConnection } from "../support/raw.ts";
import { ok } from "../support/scripted-api.ts";

const LEAK = /secret|masking\.test|node_modules|\bat .*:\d+/;
const QUERY = '{ run(id: "r") { id } }';
const WATCH = 'subscription { runUpdated(id: "r") { id } }';
const fail = () => {
  throw new Error("secret");
};

const overHttp =
  (accept) =>
  async ({ post }, query) =>
    (await post(JSON.stringify({ query }), { headers: { accept } })).text();
const TRANSPORTS = {
  JSON: overHttp("application/json"),
  "Server-Sent Events": overHttp("text/event-stream"),
  multipart: overHttp("multipart/mixed"),
  WebSocket: async ({ webSocket }, query) => JSON.stringify(await collect(webSocket().iterate({ query }))),
};

const inHooks = (...names) => names.map((name) => [name, { [name]: fail }]);
const HTTP_FAILURES = [
  ...inHooks("onRequest", "onRequestParse", "onResultProcess", "onResponse"),
  ["instrumentation.request", { instrumentation: { request: fail } }],
];
const QUERY_FAILURES = [
  ...inHooks(...OPERATION_HOOKS),
  ["onExecuteDone", { onExecute: () => ({ onExecuteDone: fail }) }],
  ["instrumentation.operation", { instrumentation: { operation: fail } }],
  ["a thrown string", { onParams: () => Promise.reject("secret") }],
  ["a thrown AbortError", { onParams: () => Promise.reject(new DOMException("secret", "AbortError")) }],
  [
    "a plain error in a result",
    { onParams: ({ setResult }) => setResult({ errors: [new Error("secret")] }) },
  ],
  ["a result that can't be encoded", { onParams: ({ setResult }) => setResult({ data: { toJSON: fail } }) }],
];
const STREAM_FAILURES = [
  ...inHooks("onSubscribe"),
  ["onNext", { onSubscribe: () => ({ onSubscribeResult: () => ({ onNext: fail }) }) }],
  [
    "an event that can't be encoded",
    {
      onSubscribe: () => ({
        onSubscribeResult: () => ({ onNext: ({ setResult }) => setResult({ data: { toJSON: fail } }) }),
      }),
    },
  ],
];

describe.each(Object.entries(TRANSPORTS))("over %s", (transport, send) => {
  test.each([
    ...(transport === "WebSocket" ? [] : HTTP_FAILURES),
    ...QUERY_FAILURES,
    ...(transport === "JSON" ? [] : STREAM_FAILURES.map((failure) => [...failure, WATCH])),
  ])(
    "a failure in %s is logged, and the client gets only the request id",
    async (...[, plugin, query = QUERY]) => {
      const gateway = await gatewayFor({ "/runs/r": ok(finishedRun("r")) }, {}, {}, { plugins: [plugin] });
      const answer = await send(gateway, query);
      expect(answer).not.toMatch(LEAK);
      expect(gateway.logs).toMatchObject([{ msg: "Unexpected error", stack: expect.any(String) }]);
      expect(answer).toContain(gateway.logs[0].requestId);
    },
  );
});

describe("plain and compiled", () => {
  const schema = () =>
    mergeSchemas({
      schemas: [buildSchema()],
      typeDefs: "extend type Query { huge: Int, missing: Int!, noList: [Int], throws: Int, refuses: Int }",
      resolvers: {
        Query: {
          huge: () => 2 ** 40,
          missing: () => null,
          noList: () => 1,
          throws: fail,
          refuses: () => Promise.reject(new GraphQLError("No.")),
        },
      },
    });

  test.each([
    ["{ huge }", "INTERNAL_SERVER_ERROR"],
    ["{ missing }", "INTERNAL_SERVER_ERROR"],
    ["{ noList }", "INTERNAL_SERVER_ERROR"],
    ["{ throws }", "INTERNAL_SERVER_ERROR"],
    ["{ refuses }", "BAD_USER_INPUT"],
    ['query ($id: ID = "r") { run(id: $id) { id } }', "BAD_USER_INPUT"],
  ])("%s is %s", async (text, code) => {
    const { query, logs } = await gatewayFor({}, {}, {}, { schema: schema(), plugins: [useCompiler()] });
    for (let run = 0; run < 8; run++) {
      await vi.dynamicImportSettled();
      const answer = await query(text, { id: null });
      expect([codesOf(answer), logs.splice(0).length]).toEqual([[code], code === "BAD_USER_INPUT" ? 0 : 1]);
      expect(JSON.stringify(answer)).not.toMatch(LEAK);
    }
  });
});

test("a Host that makes no URL is a 400, and no bug", async () => {
  const { url, logs } = await gatewayFor();
  const { socket, text } = rawConnection(url);
  socket.write("GET /graphql HTTP/1.1\r\nHost: a b\r\nConnection: close\r\n\r\n");
  const answer = await text();
  expect(answer).not.toMatch(LEAK);
  expect([answer.slice(9, 12), logs]).toEqual(["400", []]);
});
