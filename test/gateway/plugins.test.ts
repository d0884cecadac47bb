/** The usual plugins, on this gateway and on plain Yoga. docs/library.md lists the differences that are on purpose. */
import { createHmac, hash } from "node:crypto";
import { createServer } from "node:http";
import { useMaskedErrors } from "@envelop/core";
import { useRateLimiter } from "@envelop/rate-limiter";
import { EnvelopArmorPlugin } from "@escape.tech/graphql-armor";
import { useAPQ } from "@graphql-yoga/plugin-apq";
import { useDeferStream } from "@graphql-yoga/plugin-defer-stream";
import { useGraphQLSSE } from "@graphql-yoga/plugin-graphql-sse";
import {
  createInlineSigningKeyProvider,
  extractFromConnectionParams,
  extractFromHeader,
  useJWT,
} from "@graphql-yoga/plugin-jwt";
import { usePrometheus } from "@graphql-yoga/plugin-prometheus";
import { useResponseCache } from "@graphql-yoga/plugin-response-cache";
import { execute, getIntrospectionQuery } from "graphql";
import { createClient } from "graphql-sse";
import { useServer } from "graphql-ws/use/ws";
import { createYoga, mergeSchemas } from "graphql-yoga";
import { Registry } from "prom-client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { listen } from "../../src/base/listen.ts";
import { useCompiler } from "../../src/cli/plugins/use-compiler.ts";
import { buildSchema } from "../../src/schema/schema.ts";
import { clientOf, codesOf, collect } from "../support/client.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { ok, refuse, scriptedApi } from "../support/scripted-api.ts";

const USAGE = "{ usage { id } }";
const USAGE_ANSWER = { data: { usage: { id: "usage" } } };
const CREATE =
  'createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] })';

const schemaOf = (tenant = "first") =>
  mergeSchemas({
    schemas: [buildSchema()],
    typeDefs: `
      extend type Query { tenant: String, user: String, fromRoot: String, broken: String }
      extend type Subscription { count: Int }`,
    resolvers: {
      Query: {
        tenant: () => tenant,
        user: (_parent, _args, { jwt }) => jwt?.payload.sub,
        broken: () => Promise.reject(new Error("secret")),
      },
      Subscription: {
        count: {
          async *subscribe() {
            yield* [{ count: 1 }, { count: 2 }];
          },
        },
      },
    },
  });

const ours = (plugins) => gatewayFor({ "/usage": ok(usage()) }, {}, {}, { schema: schemaOf(), plugins });

/** The same schema, with a loader that only fetches, and WebSockets as Yoga's docs set them up. */
async function plainYoga(plugins) {
  const api = await scriptedApi({ "*": ok(usage()) });
  const loaders = { usage: async () => (await (await fetch(`${api.url}/usage`)).json()).data };
  const yoga = createYoga({ schema: schemaOf(), plugins, context: { loaders }, logging: false });
  const server = createServer(yoga);
  useServer(
    {
      execute: (args) => args.rootValue.execute(args),
      async onSubscribe(socketContext, _id, params) {
        const enveloped = yoga.getEnveloped({ ...socketContext, params });
        const document = enveloped.parse(params.query);
        return enveloped.contextFactory().then(
          (contextValue) => ({ schema: enveloped.schema, document, contextValue, rootValue: enveloped }),
          (error) => [error],
        );
      },
    },
    new WebSocketServer({ server }),
  );
  onTestFinished(() => server.close().closeAllConnections());
  return { ...clientOf(`${await listen(server, "127.0.0.1", 0)}/graphql`, KEY), api };
}

/** Without `extensions`, where the gateway adds a code to every error. */
const brief = ({ data, errors }) => ({ data, errors: errors?.map(({ message }) => message) });
const refusal = (message) => ({ errors: [message] });

function tokenOf(sub, secret) {
  const text = [{ alg: "HS256" }, { sub }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${text}.${createHmac("sha256", secret).update(text).digest("base64url")}`;
}

const jwtFrom = (location) =>
  useJWT({
    signingKeyProviders: [createInlineSigningKeyProvider("right")],
    tokenLookupLocations: [location],
    tokenVerification: { algorithms: ["HS256"] },
  });

function sseClient({ url }, singleConnection) {
  const client = createClient({
    url: `${url}/stream`,
    singleConnection,
    lazy: false,
    onNonLazyError() {},
    retryAttempts: 0,
    headers: { authorization: `Bearer ${KEY}` },
  });
  onTestFinished(() => client.dispose());
  return client;
}

describe.each([
  ["this gateway", ours],
  ["plain Yoga", plainYoga],
])("on %s", (_, start) => {
  test("the response cache saves calls for each session, and lets introspection through", async () => {
    const cache = useResponseCache({ session: (request) => request.headers.get("authorization") });
    const { query, as, api } = await start([cache]);
    for (const ask of [query, query, as("sair_other").query]) expect(await ask(USAGE)).toEqual(USAGE_ANSWER);
    expect(api.calls).toHaveLength(2);
    expect((await query(getIntrospectionQuery())).data.__schema.queryType.name).toBe("Query");
  });

  test("APQ asks for a document's text once", async () => {
    const { post } = await start([useAPQ()]);
    const extensions = { persistedQuery: { version: 1, sha256Hash: hash("sha256", USAGE) } };
    const answers = [];
    for (const query of [undefined, USAGE, undefined]) {
      const response = await post(JSON.stringify({ query, extensions }));
      answers.push([response.status, brief(await response.json())]);
    }
    expect(answers).toEqual([
      [404, refusal("PersistedQueryNotFound")],
      [200, USAGE_ANSWER],
      [200, USAGE_ANSWER],
    ]);
  });

  test("JWT checks a header, and gives resolvers its payload", async () => {
    const { post, api } = await start([jwtFrom(extractFromHeader({ name: "x-token" }))]);
    const send = async (headers) => {
      const response = await post(JSON.stringify({ query: "{ user usage { id } }" }), { headers });
      return [response.status, brief(await response.json())];
    };
    expect(await send({})).toEqual([401, refusal("Unauthenticated")]);
    expect(await send({ "x-token": tokenOf("u1", "wrong") })).toEqual([401, refusal("Unauthenticated")]);
    expect(await send({ "x-token": tokenOf("u1", "right") })).toEqual([
      200,
      { data: { user: "u1", ...USAGE_ANSWER.data } },
    ]);
    expect(api.calls).toHaveLength(1);
  });

  test("JWT checks a WebSocket's connectionParams", async () => {
    const { webSocket } = await start([jwtFrom(extractFromConnectionParams({ name: "token" }))]);
    const send = async (token) =>
      (await collect(webSocket({ connectionParams: { token } }).iterate({ query: "{ user }" }))).map(brief);
    expect(await send(tokenOf("u1", "right"))).toEqual([{ data: { user: "u1" } }]);
    expect(await send(tokenOf("u1", "wrong"))).toEqual([refusal("Unauthenticated")]);
  });

  test("the rate limiter refuses in its own words", async () => {
    const configByField = [{ type: "Query", field: "usage", max: 2, window: "1h", message: "Slow down." }];
    const { query, api } = await start([useRateLimiter({ identifyFn: () => "all", configByField })]);
    const answers = [await query(USAGE), await query(USAGE), await query(USAGE)];
    expect(answers.map(brief)).toEqual([USAGE_ANSWER, USAGE_ANSWER, refusal("Slow down.")]);
    expect(api.calls).toHaveLength(2);
  });

  test.each([false, true])(
    "graphql-sse serves queries and subscriptions (one connection: %s)",
    async (single) => {
      const client = sseClient(await start([useGraphQLSSE()]), single);
      expect(await collect(client.iterate({ query: USAGE }))).toEqual([USAGE_ANSWER]);
      expect(await collect(client.iterate({ query: "subscription { count }" }))).toEqual([
        { data: { count: 1 } },
        { data: { count: 2 } },
      ]);
      const [broken] = await collect(client.iterate({ query: "{ broken }" }));
      expect(codesOf(broken)).toEqual(["INTERNAL_SERVER_ERROR"]);
      expect(JSON.stringify(broken)).not.toContain("secret");
    },
  );

  test("graphql-sse's route answers a CORS preflight", async () => {
    const { url } = await start([useGraphQLSSE()]);
    const origin = "http://localhost:5173";
    const { status, headers } = await fetch(`${url}/stream`, { method: "OPTIONS", headers: { origin } });
    expect([status, headers.get("access-control-allow-origin")]).toEqual([204, origin]);
  });

  test("graphql-armor applies its limits", async () => {
    const { query, api } = await start([EnvelopArmorPlugin({ maxAliases: { n: 1 }, maxTokens: { n: 30 } })]);
    expect(await query(USAGE)).toEqual(USAGE_ANSWER);
    expect(brief(await query("{ a: tenant b: tenant }"))).toEqual(
      refusal(expect.stringContaining("Aliases limit of 1")),
    );
    expect(brief(await query(`{ ${"tenant ".repeat(40)} }`))).toEqual(
      refusal(expect.stringContaining("Token limit of 30")),
    );
    expect(api.calls).toHaveLength(1);
  });

  test("Prometheus counts operations, errors and resolvers", async () => {
    const metrics = {
      graphql_envelop_request: true,
      graphql_envelop_error_result: true,
      graphql_envelop_execute_resolver: true,
    };
    const { query, url } = await start([usePrometheus({ registry: new Registry(), metrics })]);
    for (const text of [`query A ${USAGE}`, `query A ${USAGE}`, "query B { broken }"]) await query(text);
    const page = await (await fetch(new URL("/metrics", url))).text();
    expect(page).toMatch(/^graphql_envelop_request\{[^}]*operationName="A"[^}]*\} 2$/m);
    expect(page).toMatch(/^graphql_envelop_error_result\{[^}]*operationName="B"[^}]*\} 1$/m);
    expect(page).toMatch(/^graphql_envelop_execute_resolver_count\{[^}]*fieldName="usage"[^}]*\} 2$/m);
  });

  test("useMaskedErrors hides a bug behind its own message", async () => {
    const answer = await (await start([useMaskedErrors({ errorMessage: "Sorry." })])).query("{ broken }");
    expect(answer.data).toEqual({ broken: null });
    expect(JSON.stringify(answer)).not.toContain("secret");
  });

  test("a plugin can replace the executor, or run it on a copy of the context", async () => {
    const copying = (args) =>
      execute({ ...args, contextValue: { ...args.contextValue }, rootValue: { fromRoot: "yes" } });
    const { query } = await start([{ onExecute: ({ setExecuteFn }) => setExecuteFn(copying) }]);
    expect(await query("{ fromRoot usage { id } }")).toEqual({
      data: { fromRoot: "yes", ...USAGE_ANSWER.data },
    });
  });

  describe.each([
    ["", () => []],
    [", also when compiled", () => [useCompiler()]],
  ])("a repeated query%s", (_, first) => {
    test("gets each tenant's own schema", async () => {
      const schemas = { a: schemaOf("a"), b: schemaOf("b") };
      const onEnveloped = ({ context, setSchema }) =>
        setSchema(schemas[context.request.headers.get("x-tenant")]);
      const { query } = await start([...first(), { onEnveloped }]);
      for (const tenant of "aaaaaabababbbbba") {
        await vi.dynamicImportSettled();
        expect(await query("{ tenant }", {}, { headers: { "x-tenant": tenant } })).toEqual({
          data: { tenant },
        });
      }
    });

    test("gets each request's rootValue", async () => {
      let requests = 0;
      const onExecute = ({ args }) => {
        args.rootValue = { fromRoot: `${requests++}` };
      };
      const { query } = await start([...first(), { onExecute }]);
      for (const fromRoot of "01234567") {
        await vi.dynamicImportSettled();
        expect(await query("{ fromRoot }")).toEqual({ data: { fromRoot } });
      }
    });
  });
});

describe("on this gateway alone", () => {
  test("useMaskedErrors leaves a refused key's error as it is, and a bug is not the caller's fault", async () => {
    const { query, api } = await ours([useMaskedErrors({ errorMessage: "Sorry." })]);
    api.routes["/usage"] = refuse(401, "REVOKED");
    expect(codesOf(await query(USAGE))).toEqual(["UNAUTHENTICATED"]);
    expect((await query("{ broken }")).errors).toMatchObject([
      { message: "Sorry.", extensions: { code: "INTERNAL_SERVER_ERROR" } },
    ]);
  });

  test("the limits on a document hold under graphql-armor's parser", async () => {
    const { query } = await ours([EnvelopArmorPlugin()]);
    expect(codesOf(await query(`{ tenant } # ${"x".repeat(300_000)}`))).toEqual(["LIMIT_EXCEEDED"]);
  });

  test.each([
    ["@defer", `mutation { ${CREATE} { ... @defer { runId } } }`],
    ["@defer", "{ ...F @defer } fragment F on Query { usage { id } }"],
    ["@stream", '{ runsByIds(ids: ["r"]) @stream { status } }'],
  ])("%s is refused before any call", async (directive, text) => {
    const { query, api } = await ours([useDeferStream()]);
    expect([brief(await query(text)), api.calls]).toEqual([refusal(expect.stringContaining(directive)), []]);
  });

  test.each([false, true])("graphql-sse can't create a Run (one connection: %s)", async (single) => {
    const gateway = await ours([useGraphQLSSE()]);
    const results = await collect(
      sseClient(gateway, single).iterate({ query: `mutation { ${CREATE} { runId } }` }),
    );
    expect([results.map(codesOf), gateway.api.calls]).toEqual([[["BAD_USER_INPUT"]], []]);
  });

  test("what a plugin adds to one error shows in no other, though they share a cause", async () => {
    const onExecuteDone = ({ result }) => {
      for (const error of result.errors) error.extensions.field = error.path[0];
    };
    const { as } = await ours([{ onExecute: () => ({ onExecuteDone }) }]);
    const { errors } = await as(undefined).query("{ a: usage { id } b: usage { id } }");
    expect(errors.map(({ extensions }) => extensions)).toEqual(
      ["a", "b"].map((field) => ({ code: "UNAUTHENTICATED", retryable: false, field })),
    );
  });

  test("a plugin sees a refusal by our limits as a result", async () => {
    const seen = [];
    const { query } = await ours([
      { onExecute: () => ({ onExecuteDone: ({ result }) => void seen.push(result) }) },
    ]);
    await query(`{ runsByIds(ids: [${[...Array(251).keys()]}]) { status } }`);
    expect(seen.map(codesOf)).toEqual([["LIMIT_EXCEEDED"]]);
  });
});
