import { execFile } from "node:child_process";
import { createServer } from "node:http";
import { promisify } from "node:util";
import { mergeSchemas } from "@graphql-tools/schema";
import { InMemorySpanExporter } from "@opentelemetry/sdk-trace-base";
import express from "express";
import { GraphQLError } from "graphql";
import { createGateway, schema } from "sair-graphql";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { withOwnFields } from "../../examples/library/own-field.ts";
import { tracedGateway } from "../../examples/library/tracing.ts";
import { listen } from "../../src/base/listen.ts";
import { ASSETS_PATH } from "../../src/gateway/graphiql/assets.ts";
import { clientOf, codesOf, collect } from "../support/client.ts";
import { NOWHERE, ROOT } from "../support/command.ts";
import { activeRun, finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { KEY } from "../support/gateway.ts";
import { OPERATION_HOOKS } from "../support/hooks.ts";
import { rawConnection } from "../support/raw.ts";
import { hang, ok, scriptedApi } from "../support/scripted-api.ts";

const USAGE = "{ usage { id } }";
const USAGE_ANSWER = { data: { usage: { id: "usage" } } };
const WATCH = 'subscription { runUpdated(id: "r") { status } }';
const CREATE =
  'mutation { createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { runId } }';

async function apiWith(routes = {}) {
  const api = await scriptedApi({ "/usage": ok(usage()), "/runs/r": ok(finishedRun("r")), ...routes });
  return { api, settings: { SAIR_API_URL: api.url, LOG_LEVEL: "silent" } };
}

async function clientAt(gateway, server = createServer(gateway).on("upgrade", gateway.upgrade)) {
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await gateway.dispose();
  });
  return clientOf((await listen(server, "127.0.0.1", 0)) + gateway.graphqlEndpoint, KEY);
}

async function mounted(options = {}, routes = {}) {
  const { api, settings } = await apiWith(routes);
  const gateway = createGateway({ settings, ...options });
  return { ...(await clientAt(gateway)), api, gateway };
}

const TRANSPORTS = [
  ["HTTP", (client, query) => client.query(query)],
  ["an event stream", async (client, query) => (await client.subscribe(query).ended)[0]],
  ["WebSocket", async (client, query) => (await collect(client.webSocket().iterate({ query })))[0]],
];

describe.each(TRANSPORTS)("over %s, a plugin", (transport, send) => {
  test("sees each hook fire on the tenth request as on the first", async () => {
    const fired = [];
    const note = (name) => () => void fired.push(name);
    const hooks = [
      "onRequest",
      "onRequestParse",
      "operation",
      ...OPERATION_HOOKS,
      "onResultProcess",
      "onResponse",
    ];
    const operation = (_, run) => fired.push("operation") && run();
    const client = await mounted({
      plugins: [
        { ...Object.fromEntries(hooks.map((name) => [name, note(name)])), instrumentation: { operation } },
      ],
    });
    for (let request = 0; request < 10; request++) {
      expect(await send(client, USAGE)).toEqual(USAGE_ANSWER);
      expect(fired.splice(0)).toEqual(transport === "WebSocket" ? ["operation", ...OPERATION_HOOKS] : hooks);
    }
  });

  test("can refuse an operation that has passed before, in its own words", async () => {
    let isOpen = true;
    const onExecute = ({ args }) => {
      if (isOpen) return;
      const extensions = { code: "CLOSED", to: args.contextValue.request.headers.get("authorization") };
      throw new GraphQLError("Closed.", { extensions, originalError: new Error("The reason") });
    };
    const client = await mounted({ plugins: [{ onExecute }] });
    for (let request = 0; request < 5; request++) await send(client, USAGE);
    isOpen = false;
    expect((await send(client, USAGE)).errors).toEqual([
      { message: "Closed.", extensions: { code: "CLOSED", retryable: false, to: `Bearer ${KEY}` } },
    ]);
    expect(client.api.calls).toHaveLength(5);
  });

  test("gets its context to resolvers and its extensions to the client, and sees the real solver", async () => {
    const params = largeParams();
    const plugin = {
      onContextBuilding: ({ extendContext }) => extendContext({ team: "blue" }),
      onExecute: () => ({
        onExecuteDone: ({ result, setResult }) =>
          setResult({ ...result, extensions: { length: result.data.run.params.solverCode.length } }),
      }),
    };
    const resolvers = { Query: { team: (_parent, _args, { team }) => team } };
    const extended = mergeSchemas({
      schemas: [schema],
      typeDefs: "extend type Query { team: String }",
      resolvers,
    });
    const client = await mounted(
      { plugins: [plugin], schema: extended },
      { "/runs/r": ok(finishedRun("r", { params })) },
    );
    for (let request = 0; request < 6; request++) {
      expect(await send(client, '{ team run(id: "r") { status params { solverCode } } }')).toEqual({
        data: { team: "blue", run: { status: "DONE", params: { solverCode: params.solverCode } } },
        extensions: { length: params.solverCode.length },
      });
    }
  });
});

test("a validation rule that a plugin makes for each request is applied to each", async () => {
  const onValidate = ({ context, addValidationRule }) =>
    addValidationRule((validation) => ({
      Field: () =>
        context.request.headers.has("x-refuse") ? validation.reportError(new GraphQLError("No.")) : undefined,
    }));
  const { query } = await mounted({ plugins: [{ onValidate }] });
  expect(await query(USAGE)).toEqual(USAGE_ANSWER);
  expect(codesOf(await query(USAGE, {}, { headers: { "x-refuse": "yes" } }))).toContain(
    "GRAPHQL_VALIDATION_FAILED",
  );
});

test("a plugin can answer a request itself, or read its body first", async () => {
  const onRequest = async ({ request, url, endResponse }) => {
    if (url.pathname === "/login") endResponse(Response.redirect("http://localhost/", 303));
    else await request.text();
  };
  const { url, query } = await mounted({ plugins: [{ onRequest }] });
  expect((await fetch(new URL("/login", url), { redirect: "manual" })).status).toBe(303);
  expect(await query(USAGE)).toEqual(USAGE_ANSWER);
});

test("a creation whose answer a plugin spoils is not paid for again", async () => {
  const onExecuteDone = vi.fn().mockRejectedValueOnce(new Error("Spoilt"));
  const onResponse = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValueOnce(new Error("Spoilt"));
  const plugins = [{ onExecute: () => ({ onExecuteDone }), onResponse }];
  const { post, api } = await mounted({ plugins }, { "POST /runs": ok({ runId: "new" }) });
  const statuses = [];
  for (let tries = 0; tries < 3; tries++)
    statuses.push((await post(JSON.stringify({ query: CREATE }))).status);
  expect([statuses, api.callsTo("POST /runs").length]).toEqual([[500, 500, 200], 1]);
});

describe("gateway.fetch", () => {
  const send = (gateway, query, { signal, ...headers } = {}) =>
    gateway.fetch(
      new Request("http://anywhere/graphql", {
        method: "POST",
        headers: { authorization: `Bearer ${KEY}`, "content-type": "application/json", ...headers },
        body: JSON.stringify({ query }),
        signal,
      }),
    );

  test("answers, also in pieces", async () => {
    const params = largeParams();
    const { gateway } = await mounted({}, { "/runs/r": ok(finishedRun("r", { params })) });
    const { data } = await (await send(gateway, '{ run(id: "r") { params { solverCode } } }')).json();
    expect(data.run.params.solverCode).toBe(params.solverCode);
    expect(await (await send(gateway, WATCH, { accept: "text/event-stream" })).text()).toMatch(
      /DONE.*event: complete/s,
    );
  });

  test("counts a creation as delivered only if its signal was not aborted", async () => {
    const { gateway, api } = await mounted({}, { "POST /runs": hang });
    const leaving = new AbortController();
    const abandoned = send(gateway, CREATE, { signal: leaving.signal }).catch(() => {});
    await expect.poll(() => api.callsTo("POST /runs")).toHaveLength(1);
    leaving.abort();
    await abandoned;
    ok({ runId: "first" })(api.callsTo("POST /runs")[0]);
    api.routes["POST /runs"] = ok({ runId: "second" });
    const runId = async () => (await (await send(gateway, CREATE)).json()).data.createRun.runId;
    expect([await runId(), await runId()]).toEqual(["first", "second"]);
  });

  test("gives GraphiQL's files uncompressed, since its host may drop Content-Encoding", async () => {
    const { gateway, url } = await mounted();
    const encodingFrom = async (get) =>
      (await get(`${url}${ASSETS_PATH}graphiql.css`, { headers: { "accept-encoding": "gzip" } })).headers.get(
        "content-encoding",
      );
    expect([await encodingFrom(gateway.fetch), await encodingFrom(fetch)]).toEqual([null, "gzip"]);
  });

  test("stops watching when a stream's body is cancelled", async () => {
    const { gateway, api } = await mounted({}, { "/runs/r": hang });
    const { body } = await send(gateway, WATCH, { accept: "text/event-stream" });
    const reader = body.getReader();
    await reader.read();
    reader.read().catch(() => {});
    await expect.poll(() => api.calls).toHaveLength(1);
    await body.cancel();
    await expect.poll(() => api.calls[0].wasAborted).toBe(true);
  });
});

test("two gateways share no state, and read nothing from the environment", async () => {
  vi.stubEnv("MAX_STREAMS", "nonsense");
  onTestFinished(() => vi.unstubAllEnvs());
  const onSchemaChange = ({ schema }) => {
    schema.getType("Run").getFields().id.resolve = () => "changed";
  };
  const [first, second] = [
    await mounted({ schema, plugins: [{ onSchemaChange }] }),
    await mounted({ schema }),
  ];
  const RUN = '{ run(id: "r") { id } }';
  expect([(await first.query(RUN)).data.run.id, (await second.query(RUN)).data.run.id]).toEqual([
    "changed",
    "r",
  ]);
  expect(second.api.callsTo("/runs/r")).toHaveLength(1);
  expect(() => createGateway({ settings: { SAIR_API_URL: NOWHERE, MAX_STREAMS: "many" } })).toThrow(
    /^MAX_STREAMS must/,
  );
});

test("after dispose, a process with open streams ends by itself", async () => {
  const { api } = await apiWith({ "/runs/r": ok(activeRun("r")) });
  const script = `
    import { createServer } from "node:http";
    import { createClient } from "graphql-ws";
    import { createGateway } from "sair-graphql";
    import { WebSocket } from "ws";
    const gateway = createGateway({ settings: { SAIR_API_URL: "${api.url}" } });
    const server = createServer(gateway).on("upgrade", gateway.upgrade).listen(0, "127.0.0.1");
    await new Promise((resolve) => server.on("listening", resolve));
    const [host, query, headers] = ["127.0.0.1:" + server.address().port, '${WATCH}', { authorization: "Bearer k" }];
    const events = createClient({ url: "ws://" + host + "/graphql", webSocketImpl: WebSocket, connectionParams: headers, retryAttempts: 0 }).iterate({ query });
    await events.next();
    const streams = await Promise.all([fetch, gateway.fetch].map((get) =>
      get("http://" + host + "/graphql?query=" + query, { headers: { ...headers, accept: "text/event-stream" } })));
    const ends = [events.next().catch(({ code }) => code), ...streams.map((stream) => stream.text().catch(() => "broken"))];
    await gateway.dispose();
    server.close();
    console.log(String(await Promise.all(ends)));`;
  const ended = promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    cwd: ROOT,
    timeout: 20_000,
  });
  expect(await ended).toEqual({ stdout: "1012,broken,broken\n", stderr: "" });
});

describe("the documented examples", () => {
  test("in Express under a prefix, every transport and GraphiQL's files work", async () => {
    const gateway = createGateway({ settings: (await apiWith()).settings, graphqlEndpoint: "/api/graphql" });
    const server = createServer(express().use(gateway.graphqlEndpoint, gateway)).on(
      "upgrade",
      gateway.upgrade,
    );
    const client = await clientAt(gateway, server);
    for (const [, send] of TRANSPORTS) expect(await send(client, USAGE)).toEqual(USAGE_ANSWER);
    const page = await (await fetch(client.url, { headers: { accept: "text/html" } })).text();
    const styles = await fetch(new URL(/stylesheet" href="(.*?)"/.exec(page)[1], client.url));
    expect(await styles.text()).toContain(".graphiql-container");

    const { socket, text } = rawConnection(client.url);
    socket.write("GET /api/graphql HTTP/1.1\r\nHost: a b\r\nConnection: close\r\n\r\n");
    expect(await text()).toMatch(/^HTTP\/1.1 400 .*don't make a URL\./s);
  });

  test("after express.json(), the parsed body is taken", async () => {
    const gateway = createGateway({ settings: (await apiWith()).settings });
    const { query, post } = await clientAt(gateway, createServer(express().use(express.json(), gateway)));
    expect(await query(USAGE)).toEqual(USAGE_ANSWER);
    expect(codesOf(await (await post("{}")).json())).toEqual(["BAD_REQUEST"]);
  });

  test("a field of your own shares the operation's reads, and the limits still hold", async () => {
    const { query, api } = await mounted({ schema: withOwnFields });
    expect((await query("{ creditsLeft usage { id } }")).data.creditsLeft).toMatch(/^31.2 of \d+$/);
    const ids = Array.from({ length: 251 }, (_, index) => `r${index}`);
    const refused = await query("query ($ids: [ID!]!) { runsByIds(ids: $ids) { status } }", { ids });
    expect([codesOf(refused), api.called()]).toEqual([["LIMIT_EXCEEDED"], ["/usage"]]);
  });

  test("fields of your own on a Run get its solver and problems from one read", async () => {
    const params = largeParams();
    const { query, api } = await mounted(
      { schema: withOwnFields },
      { "/runs/r": ok(finishedRun("r", { params })) },
    );
    expect((await query('{ run(id: "r") { solverLines goals } }')).data.run).toEqual({
      solverLines: params.solverCode.trimEnd().split("\n").length,
      goals: params.problems.map((problem) => problem.rhsText),
    });
    expect(api.called()).toEqual(["/runs/r"]);
  });

  test("OpenTelemetry gets a span for each operation, without the key", async () => {
    const exporter = new InMemorySpanExporter();
    const client = await clientAt(tracedGateway((await apiWith()).settings, exporter));
    const answers = [];
    for (let request = 0; request < 5; request++) answers.push(await client.query(`query Mine ${USAGE}`));
    answers.push(...(await client.subscribe(WATCH).ended));
    const spans = exporter.getFinishedSpans();
    expect(spans.map((span) => span.spanContext().traceId)).toEqual(
      answers.map(({ extensions }) => extensions.traceId),
    );
    expect(JSON.stringify(spans.map(({ attributes }) => attributes))).not.toContain(KEY);
  });
});
