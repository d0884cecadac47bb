import { describe, expect, test } from "vitest";
import { codesOf, collect } from "../support/client.ts";
import { manualClock } from "../support/clock.ts";
import { activeRun, finishedRun, largeParams, RUN_FIELDS, solverParams, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { watchPools } from "../support/pools.ts";
import { hang, ok, page, raw } from "../support/scripted-api.ts";

const MIB = 2 ** 20;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ids = (count) => times(count, (index) => `r${index}`);
const many = (fields) => `query ($ids: [ID!]!) { runsByIds(ids: $ids) { ${fields} } }`;
const doubling = (count, type, last) =>
  `${times(count, (n) => `fragment F${n} on ${type} { ...F${n + 1} ...F${n + 1} }`).join(" ")} fragment F${count} on ${type} { ${last} }`;
const watch = (id, fields = "id") => `subscription { runUpdated(id: "${id}") { ${fields} } }`;

describe("honest operations", () => {
  test("every field of 20 Runs, and the summaries of 100, are answered", async () => {
    const params = largeParams();
    const reply = (call) =>
      (call.route.endsWith("results") ? page([]) : ok(finishedRun(call.id, { params })))(call);
    const { query } = await gatewayFor({ "/usage": ok(usage()), "*": reply });
    const results = `results { totalCount pageInfo { hasNextPage endCursor } edges { cursor node {
      problemId verdict elapsedMs errorSnippet record problem { position problemId isCustom lhsName lhsText rhsName rhsText
      proofPolicy { allowedAxioms allowedDeclarations allowedDeclarationPrefixes } } } } }`;
    for (const [fields, count] of [
      [`${RUN_FIELDS} ${results}`, 20],
      ["summary { accepted rejected errors }", 100],
      ["id", 250],
    ]) {
      const { data, errors } = await query(many(fields), { ids: ids(count) });
      expect([errors, data?.runsByIds.filter(Boolean).length]).toEqual([undefined, count]);
    }
  });

  test("what a variable skips or shortens is not counted, also when the document repeats", async () => {
    const { query } = await gatewayFor({ "*": (call) => ok(activeRun(call.id))(call) });
    const text =
      "query ($ids: [ID!]!, $code: Boolean!) { runsByIds(ids: $ids) { id params @include(if: $code) { solverCode } } }";
    const codes = async (count, code) => codesOf(await query(text, { ids: ids(count), code }));
    expect([await codes(50, false), await codes(50, true), await codes(2, true)]).toEqual([
      [],
      ["LIMIT_EXCEEDED"],
      [],
    ]);
  });
});

const OVER_THE_LIMIT = [
  ["400 aliased Runs", "250 API calls", `{ ${times(400, (n) => `a${n}: run(id: ${n}) { id }`)} }`],
  [
    "500 aliased Runs",
    /5000 tokens|250 API calls/,
    `{ ${times(500, (n) => `a${n}: run(id: "${n}") { id }`)} }`,
  ],
  ["1,000 ids in a variable", "250 API calls", many("id"), { ids: ids(1000) }],
  [
    "calls behind fragments",
    "250 API calls",
    `${many("...R")} fragment R on Run { results { totalCount } }`,
    { ids: ids(126) },
  ],
  [
    "ten full history pages",
    "250 API calls",
    `{ ${times(10, (n) => `a${n}: runs(first: 99) { edges { node { status } } }`)} }`,
  ],
  [
    "solverCode under 500 aliases",
    "16 MB",
    `{ run(id: "r") { params { ${times(500, (n) => `a${n}: solverCode`)} } } }`,
  ],
  ["the same in a subscription", "16 MB", watch("r", `params { ${times(500, (n) => `a${n}: solverCode`)} }`)],
  [
    "a 60 KB alias under problems",
    "16 MB",
    `{ problems(setId: "hard1", first: 1000) { edges { ${"a".repeat(60_000)}: cursor } } }`,
  ],
  [
    "the same under three Runs' problems",
    "16 MB",
    many(`params { problems { ${"a".repeat(60_000)}: position } }`),
    { ids: ids(3) },
  ],
  ["90 reports", "16 MB", `{ ${times(90, (n) => `a${n}: solvers { runCount }`)} }`],
  ["two __schema fields", "1 `__schema`", "{ a: __schema { description } b: __schema { description } }"],
  [
    "an alias inside introspection",
    "no alias",
    "{ __schema { ...S } } fragment S on __Schema { a: types { name } }",
  ],
  ["a solver in the document", "in a variable", `{ run(id: "${"◇".repeat(44_000)}") { id } }`],
  ["5,001 tokens", "5000 tokens", `{ ${"__typename ".repeat(4_999)} }`],
  ["thousands of braces", "20 deep", `${"{a".repeat(2_000)}${"}".repeat(2_000)}`],
  ["thousands of brackets", "20 deep", `{ run(id: ${"[".repeat(4_900)}`],
  [
    "depth behind fragments",
    "20 deep",
    `{ __type(name: "Run") { ...F0 } } ${times(25, (n) => `fragment F${n} on __Type { ofType { ...F${n + 1} } }`).join(" ")}`,
  ],
  [
    "fragments that each spread the next twice",
    "25000 selections",
    `{ __schema { ...F0 } } ${doubling(60, "__Schema", "description")}`,
  ],
  ["4 MiB of empty objects", "5000 JSON values", "{ __typename }", { junk: times(1_390_000, () => ({})) }],
];

describe.each([
  ["HTTP", async ({ query }, text, variables) => [await query(text, variables)]],
  ["WebSocket", ({ webSocket }, query, variables) => collect(webSocket().iterate({ query, variables }))],
])("over %s", (_, send) => {
  test.each(OVER_THE_LIMIT)("%s: refused before any call", async (...[, limit, text, variables]) => {
    const gateway = await gatewayFor();
    const results = await send(gateway, text, variables);
    expect([results.map(codesOf), gateway.api.calls]).toEqual([[["LIMIT_EXCEEDED"]], []]);
    expect(results[0].errors[0].message).toMatch(limit);
  });

  test("a 500 KB solver in an input with 60 unknown keys is one short error", async () => {
    const input = {
      solverCode: "x".repeat(500_000),
      ...Object.fromEntries(times(60, (n) => [`key${n}`, n])),
    };
    const text = "mutation ($input: CreateRunInput!) { createRun(input: $input) { runId } }";
    const results = await send(await gatewayFor(), text, { input });
    expect(results.map(codesOf)).toEqual([["BAD_USER_INPUT"]]);
    expect(JSON.stringify(results).length).toBeLessThan(1_000);
  });
});

test("fragments in a cycle are refused before validation follows them", async () => {
  const { query } = await gatewayFor();
  const all = times(30, (n) => `...F${n}`).join(" ");
  const text = `{ __schema { ...F0 } } ${times(30, (n) => `fragment F${n} on __Schema { ${all} }`).join(" ")}`;
  expect(codesOf(await query(text))).toEqual(["GRAPHQL_VALIDATION_FAILED"]);
});

describe("sizes", () => {
  const bodyOf = (size) => '{"query":"{__typename}"}'.padEnd(size);

  test.each([
    ["with a length", (body) => body],
    [
      "chunked",
      (body) => ReadableStream.from([body.slice(0, MIB), body.slice(MIB)].map((piece) => Buffer.from(piece))),
    ],
  ])("a body %s passes at 4 MiB, and is a 413 one byte over", async (_, sendAs) => {
    const { post } = await gatewayFor();
    expect((await post(sendAs(bodyOf(4 * MIB)))).status).toBe(200);
    const response = await post(sendAs(bodyOf(4 * MIB + 1)));
    expect([response.status, codesOf(await response.json())]).toEqual([413, ["LIMIT_EXCEEDED"]]);
  });

  test("a WebSocket message over 4 MiB closes its socket, with the reason", async () => {
    const { webSocket } = await gatewayFor();
    const [{ errors: closing }] = await collect(webSocket().iterate({ query: " ".repeat(4 * MIB) }));
    expect([closing.code, closing.reason]).toEqual([1009, expect.stringContaining("LIMIT_EXCEEDED")]);
  });

  test("an API answer over 16 MiB is invalid", async () => {
    const { query } = await gatewayFor({
      "/usage": raw(200, JSON.stringify({ data: usage() }).padEnd(16 * MIB + 1)),
    });
    expect(codesOf(await query("{ usage { id } }"))).toEqual(["UPSTREAM_INVALID_RESPONSE"]);
  });
});

describe("streams", () => {
  const routes = () => ({ "/usage": ok(usage()), "*": (call) => ok(activeRun(call.id))(call) });
  const firstCodes = async (stream) => {
    await expect.poll(() => stream.events).toHaveLength(1);
    return codesOf(stream.events[0]);
  };

  test("a key may watch 100 Runs, whatever its number of subscribers", async () => {
    const { subscribe, as, api } = await gatewayFor(routes(), { POLL_INTERVAL_MS: "60000" });
    const streams = [...ids(100), "r1"].map((id) => subscribe(watch(id)));
    streams.push(subscribe("subscription { usageUpdated { id } }"));
    for (const stream of streams) expect(await firstCodes(stream)).toEqual([]);
    expect(await firstCodes(subscribe(watch("extra")))).toEqual(["LIMIT_EXCEEDED"]);
    expect(api.callsTo("/runs/extra")).toEqual([]);
    expect(await firstCodes(as("sair_other").subscribe(watch("extra")))).toEqual([]);
    streams[0].close();
    await expect.poll(() => firstCodes(subscribe(watch("extra")))).toEqual([]);
  });

  test("MAX_STREAMS counts every transport", async () => {
    const { subscribe, webSocket, api } = await gatewayFor(routes(), {
      MAX_STREAMS: "2",
      POLL_INTERVAL_MS: "60000",
    });
    await firstCodes(subscribe(watch("a")));
    await webSocket()
      .iterate({ query: watch("b") })
      .next();
    expect(await firstCodes(subscribe(watch("c")))).toEqual(["LIMIT_EXCEEDED"]);
    expect((await collect(webSocket().iterate({ query: watch("c") }))).map(codesOf)).toEqual([
      ["LIMIT_EXCEEDED"],
    ]);
    expect(api.called()).toEqual(["/runs/a", "/runs/b"]);
  });
});

describe("the process as a whole", () => {
  const solvers = (count) => `params { ${times(count, (n) => `a${n}: solverCode`)} }`;

  test.each([
    ["calls", { callsInFlight: 1 }],
    ["bytes", { bytesInFlight: 1_000_000 }],
  ])(
    "past its bound on %s, an operation waits, and is OVERLOADED if nothing is freed in time",
    async (_, bounds) => {
      const { query, as, api } = await gatewayFor(
        { "/runs/r": hang },
        { UPSTREAM_TIMEOUT_MS: "60000" },
        bounds,
      );
      const pools = watchPools();
      const clock = manualClock();
      const text = `{ run(id: "r") { ${solvers(1)} } }`;
      const first = query(text);
      await clock.until(() => api.calls.length === 1);
      const second = as("sair_second").query(text);
      await clock.until(() => pools.waits() === 1);
      await clock.advance(1_000, 1_000);
      const third = as("sair_third").query(text);
      await clock.until(() => pools.waits() === 2);
      await clock.advance(30_000, 30_000);
      expect(api.calls).toHaveLength(1);

      ok(activeRun("r"))(api.calls[0]);
      expect((await first).errors).toBeUndefined();
      await clock.until(() => api.calls.length === 2);
      await clock.advance(31_000, 31_000);
      expect((await third).errors).toMatchObject([{ extensions: { code: "OVERLOADED", retryable: true } }]);
      ok(activeRun("r"))(api.calls[1]);
      expect((await second).errors).toBeUndefined();
      expect(api.calls.map(({ key }) => key)).toEqual([KEY, "sair_second"]);
    },
  );

  test.each([
    [
      "variables",
      (index) => ({ query: watch("r"), variables: { junk: `${index}`.padEnd(60_000) } }),
      110_000,
    ],
    ["documents", (index) => ({ query: `${watch("r")} #${index}${"\n#".repeat(50_000)}` }), 10_000_000],
  ])("counts the %s that open streams keep alive", async (_, operation, bytesInFlight) => {
    const { webSocket } = await gatewayFor(
      { "/runs/r": ok(activeRun("r")) },
      { UPSTREAM_TIMEOUT_MS: "1000" },
      { bytesInFlight },
    );
    const pools = watchPools();
    const client = webSocket();
    const first = client.iterate(operation(1));
    expect(codesOf((await first.next()).value)).toEqual([]);
    expect((await collect(client.iterate(operation(2)))).map(codesOf)).toEqual([["OVERLOADED"]]);
    await first.return();
    await expect.poll(() => pools.heldBy(KEY)).toBe(0);
    expect(codesOf((await client.iterate(operation(3)).next()).value)).toEqual([]);
  });

  test("at shutdown, lets a large answer finish its way to a slow client", async () => {
    const run = activeRun("r", { params: solverParams("x".repeat(500_000)) });
    const { post, gateway, url } = await gatewayFor({ "/runs/r": ok(run) });
    const response = await post(JSON.stringify({ query: `{ run(id: "r") { ${solvers(30)} } }` }));
    const stopped = gateway.stop();
    const isListening = () => fetch(new URL("/healthz", url)).then(Boolean, () => false);
    await expect.poll(isListening, { interval: 50 }).toBe(false);
    expect((await response.json()).data.run.params.a29).toHaveLength(500_000);
    await stopped;
  });

  // Each client holds all the memory there is, so that the next query's answer shows that it was dropped.
  const STALLING = {
    "an answer": ({ post }) => post(JSON.stringify({ query: `{ run(id: "r") { ${solvers(29)} } }` })),
    "an event stream": async ({ subscribe }) => {
      const stream = subscribe(watch("r", solvers(29)));
      await expect.poll(() => stream.response?.pause()).toBeDefined();
    },
    "a WebSocket": async ({ webSocket }) => {
      const client = webSocket({ on: { connected: (socket) => socket.pause() } });
      client.subscribe({ query: watch("r", solvers(29)) }, { next() {}, error() {}, complete() {} });
    },
  };

  test.each(Object.entries(STALLING))("drops a client that stops reading %s", async (_, stall) => {
    const run = activeRun("r", { params: solverParams("x".repeat(500_000)) });
    const settings = { POLL_INTERVAL_MS: "60000" };
    const gateway = await gatewayFor({ "/runs/r": ok(run) }, settings, {
      stalledClientMs: 1_000,
      bytesInFlight: 40e6,
    });
    const startedAt = Date.now();
    const stalled = await stall(gateway);
    await expect.poll(() => gateway.api.calls).toHaveLength(1);
    expect(await gateway.query(`{ run(id: "gone") { ${solvers(31)} } }`)).toEqual({ data: { run: null } });
    expect(gateway.api.calls[1].at - startedAt).toBeGreaterThan(900);
    await stalled?.body.cancel().catch(() => {});
  });
});
