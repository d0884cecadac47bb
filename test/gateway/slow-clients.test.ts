import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ASSETS_PATH } from "../../src/gateway/graphiql/assets.ts";
import { LIMITS } from "../../src/limits/limits.ts";
import { codesOf, collect } from "../support/client.ts";
import { quiet } from "../support/clock.ts";
import { activeRun, finishedRun, largeParams, solverParams, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { watchPools } from "../support/pools.ts";
import { rawConnection, rawPost, rawWebSocket } from "../support/raw.ts";
import { hang, ok } from "../support/scripted-api.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const SOLVERS = `params { ${times(30, (n) => `a${n}: solverCode`)} }`;
const LARGE_QUERY = `{ run(id: "r") { ${SOLVERS} } }`;
const LARGE_WATCH = `subscription { runUpdated(id: "r") { progress { completedProblems } ${SOLVERS} } }`;
const largeRun = (changes?) => ok(activeRun("r", { params: solverParams("x".repeat(500_000)), ...changes }));
const subscribe = (id, query) => ({ type: "subscribe", id: `${id}`, payload: { query } });

function keepDoing(action) {
  const timer = setInterval(action, 20);
  onTestFinished(() => clearInterval(timer));
}

describe("a client that stops reading", () => {
  const SCRIPT = `GET /graphql${ASSETS_PATH}graphiql.js HTTP/1.1\r\nHost: x\r\n\r\n`;

  test.each([
    ["GraphiQL's script, with more requests behind it", SCRIPT + SCRIPT + rawPost("{ usage { id } }")],
    ["an answer, with more requests behind it", rawPost(LARGE_QUERY) + rawPost("{ usage { id } }")],
    ["a stream", rawPost(LARGE_WATCH, "Accept: text/event-stream\r\n")],
  ])("%s is dropped, though it keeps sending, and nothing more is done for it", async (_, requests) => {
    const { url, api } = await gatewayFor({ "/runs/r": largeRun() }, {}, { stalledClientMs: 300 });
    const { socket, closed } = rawConnection(url);
    socket.write(requests);
    keepDoing(() => socket.write("\r\n"));
    await closed;
    expect(api.callsTo("/usage")).toEqual([]);
  });

  test.each([
    ["a large event", LARGE_WATCH],
    ["small events", 'subscription { runUpdated(id: "r") { id } }'],
  ])("%s on a WebSocket is dropped, though it keeps sending pongs", async (_, query) => {
    const { url } = await gatewayFor({ "/runs/r": largeRun() }, {}, { stalledClientMs: 900 });
    const { socket, say, closed } = await rawWebSocket(url);
    const lastPing = await new Promise((resolve) => socket.once("ping", resolve));
    say(subscribe(1, query));
    socket.pause();
    keepDoing(() => socket.pong(lastPing));
    expect(await closed).toEqual([1006, ""]);
  });

  test.each([
    [
      "Server-Sent Events",
      async ({ subscribe }) => {
        const stream = subscribe(LARGE_WATCH);
        await expect.poll(() => stream.response?.pause()).toBeDefined();
      },
    ],
    [
      "WebSocket",
      async ({ url }) => {
        const { socket, say } = await rawWebSocket(url);
        say(subscribe(1, LARGE_WATCH));
        socket.pause();
      },
    ],
  ])("over %s has no second event made for it", async (_, stall) => {
    const onNext = vi.fn();
    const plugins = [{ onSubscribe: () => ({ onSubscribeResult: () => ({ onNext }) }) }];
    let completedProblems = 0;
    const reply = (call) =>
      largeRun({ progress: { completedProblems: completedProblems++, totalProblems: 9_999 } })(call);
    const gateway = await gatewayFor({ "/runs/r": reply }, {}, { stalledClientMs: 3_000 }, { plugins });
    await stall(gateway);
    await expect.poll(() => onNext.mock.calls.length > 0 && completedProblems > 5).toBe(true);
    const polls = completedProblems;
    await expect.poll(() => completedProblems).toBeGreaterThan(polls + 2);
    expect(onNext).toHaveBeenCalledOnce();
  });

  test("has no more of its WebSocket messages taken, until it reads again", async () => {
    const pools = watchPools();
    const { url, api } = await gatewayFor({ "/usage": ok(usage()) });
    const { socket, say, messages } = await rawWebSocket(url);
    socket.pause();
    for (let ping = 0; ping < 20; ping++) say({ type: "ping", payload: { junk: "x".repeat(2e6) } });
    say(subscribe(1, "{ usage { id } }"));
    // The gateway holds a pong that it can't send and a ping that it won't take, and the client's sending has stopped.
    await expect.poll(() => pools.heldBy("sair_raw")).toBeGreaterThan(4e6);
    await quiet(api, 400);
    expect(socket.bufferedAmount).toBeGreaterThan(0);
    expect(api.calls).toEqual([]);
    socket.resume();
    await expect
      .poll(() => messages.map(({ type }) => type))
      .toEqual([...times(20, () => "pong"), "next", "complete"]);
  });
});

test("an idle WebSocket that answers pings stays, past every time limit", async () => {
  const { url } = await gatewayFor({}, {}, { stalledClientMs: 1_500, sendingMs: 700 });
  const { socket } = await rawWebSocket(url);
  const onPing = vi.fn();
  socket.on("ping", onPing);
  await expect.poll(() => onPing.mock.calls.length).toBeGreaterThan(4);
  expect(socket.readyState).toBe(socket.OPEN);
});

describe("a client that sends", () => {
  test("a body slowly gets 408", async () => {
    const { socket, text } = rawConnection((await gatewayFor({}, {}, { sendingMs: 300 })).url);
    socket.write(rawPost("x".repeat(100_000)).slice(0, 200));
    keepDoing(() => socket.write("x"));
    expect(await text()).toMatch(/^HTTP\/1.1 408/);
  });

  test("half a message is closed, though it answers pings", async () => {
    const { socket, closed } = await rawWebSocket((await gatewayFor({}, {}, { sendingMs: 300 })).url);
    socket.send("{", { fin: false });
    keepDoing(() => socket.pong());
    expect([1008, 1006]).toContain((await closed)[0]);
  });

  test("no greeting is closed", async () => {
    const { url } = await gatewayFor({}, {}, { stalledClientMs: 600 });
    expect((await (await rawWebSocket(url, { greets: false })).closed)[0]).toBe(4408);
  });

  test("a large greeting is refused before it has all arrived", async () => {
    const { socket, closed } = await rawWebSocket((await gatewayFor()).url, { greets: false });
    socket.send(" ".repeat(LIMITS.greetingBytes + 1), { fin: false });
    expect(await closed).toEqual([1009, "LIMIT_EXCEEDED: A greeting may be 8 KiB."]);
  });

  test("pipelined requests gets each answer, up to the limit", async () => {
    const { url } = await gatewayFor({ "/usage": ok(usage()) });
    const answers = async (waiting) => {
      const { socket, text } = rawConnection(url);
      socket.write(
        rawPost("{ usage { id } }").repeat(waiting) + rawPost("{ __typename }", "Connection: close\r\n"),
      );
      return (await text()).split('{"data":').length - 1;
    };
    expect(await answers(LIMITS.pipelinedRequests)).toBe(LIMITS.pipelinedRequests + 1);
    expect(await answers(LIMITS.pipelinedRequests + 1)).toBe(0);
  });

  test("too many queries on one WebSocket has only the excess refused", async () => {
    const { say, messages } = await rawWebSocket((await gatewayFor({ "/usage": hang })).url);
    for (let id = 0; id <= LIMITS.queriesPerSocket; id++) say(subscribe(id, "{ usage { id } }"));
    await expect
      .poll(() => messages)
      .toMatchObject([{ id: "500", payload: [{ extensions: { code: "LIMIT_EXCEEDED" } }] }]);
  });

  test.each([
    ["no JSON", ["{"], 4400],
    ["a server's message", ['{"type":"connection_ack"}'], 4400],
    ["a second greeting", ['{"type":"connection_init"}'], 4429],
    ["one id twice", times(2, () => JSON.stringify(subscribe(1, "{ usage { id } }"))), 4409],
  ])("%s on a WebSocket is closed with the protocol's code", async (_, texts, code) => {
    const { socket, closed } = await rawWebSocket((await gatewayFor({ "/usage": hang })).url);
    for (const text of texts) socket.send(text);
    expect((await closed)[0]).toBe(code);
  });

  test("an operation before its greeting is closed, with no call", async () => {
    const { url, api } = await gatewayFor();
    const { say, closed } = await rawWebSocket(url, { greets: false });
    say(subscribe(1, "{ usage { id } }"));
    expect([(await closed)[0], api.calls]).toEqual([4401, []]);
  });

  test("800 copies of a field is told the limit", async () => {
    const answer = await (await gatewayFor()).query(`{ ${"usage { id } ".repeat(800)} }`);
    expect([codesOf(answer), answer.errors[0].message]).toEqual([
      ["LIMIT_EXCEEDED"],
      expect.stringContaining("500000 comparisons"),
    ]);
  });
});

describe.each([
  [
    "a body",
    ({ url }) => {
      const { socket } = rawConnection(url);
      socket.write(rawPost("x".repeat(4e6)).slice(0, -1));
      return () => socket.destroy();
    },
  ],
  [
    "a message",
    async ({ url }) => {
      const { socket } = await rawWebSocket(url);
      socket.send("x".repeat(4e6), { fin: false });
      return () => socket.terminate();
    },
  ],
])("while most of %s fills the memory", (_, hold) => {
  test.each([
    ["HTTP", ({ query }, variables) => query("{ usage { id } }", variables)],
    [
      "WebSocket",
      async ({ webSocket }, variables) =>
        (await collect(webSocket().iterate({ query: "{ usage { id } }", variables })))[0],
    ],
  ])("a small request over %s is served, and a large one waits its turn", async (_, send) => {
    const gateway = await gatewayFor({ "/usage": ok(usage()) }, {}, { bytesInFlight: 8e6 });
    const pools = watchPools();
    const leave = await hold(gateway);
    await expect.poll(() => pools.heldBy("sair_raw")).toBeGreaterThan(4e6);
    const large = send(gateway.as("sair_large"), { junk: "x".repeat(3e6) });
    await expect.poll(pools.waits).toBeGreaterThan(0);
    expect(codesOf(await send(gateway, {}))).toEqual([]);
    await quiet(gateway.api);
    expect(gateway.api.calls.map(({ key }) => key)).not.toContain("sair_large");
    leave();
    expect(await large).toEqual({ data: { usage: { id: "usage" } } });
  });
});

test("one key's creations all go through, though together they are too large and arrive by halves", async () => {
  const { url, api } = await gatewayFor({ "POST /runs": ok({ runId: "new" }) });
  const uploads = times(100, (n) => {
    const input = `{ solverName: "s${n}", solverCode: "pass", allowedModels: [], problemIds: ["p"] }`;
    const request = rawPost(
      `mutation { createRun(input: ${input}) { runId } }`,
      "Connection: close\r\n",
      900_000,
    );
    return { ...rawConnection(url), request };
  });
  const pools = watchPools();
  for (const { socket, request } of uploads) socket.write(request.slice(0, 450_000));
  await expect.poll(pools.waits).toBeGreaterThan(50);
  for (const { socket, request } of uploads) socket.write(request.slice(450_000));
  for (const { text } of uploads) expect(await text()).toContain('"runId":"new"');
  expect(api.callsTo("POST /runs")).toHaveLength(100);
});

test("half-sent messages under many made-up keys leave memory for a small request", async () => {
  const { url, query, api } = await gatewayFor({ "/usage": ok(usage()) }, {}, { bytesInFlight: 8e6 });
  const pools = watchPools();
  for (let key = 0; key < 12; key++) {
    const { socket } = await rawWebSocket(url, { key: `sair_${key}` });
    socket.send("x".repeat(1e6), { fin: false });
  }
  await expect.poll(pools.waits).toBeGreaterThan(0);
  await quiet(api, 400);
  expect(await query("{ usage { id } }")).toEqual({ data: { usage: { id: "usage" } } });
});

test("a body that gets no memory in time is a retryable 503", async () => {
  const { post } = await gatewayFor({}, { UPSTREAM_TIMEOUT_MS: "100" }, { bytesInFlight: 1e6 });
  const response = await post(JSON.stringify({ query: "{ __typename }" }).padEnd(2e6));
  expect([response.status, codesOf(await response.json())]).toEqual([503, ["OVERLOADED"]]);
});

test("a cancelled WebSocket query makes no further call", async () => {
  const { url, api } = await gatewayFor({ "*": hang });
  const { say, messages } = await rawWebSocket(url);
  say(subscribe(1, `{ runsByIds(ids: [${times(250, String)}]) { status } }`));
  await expect.poll(() => api.calls.length).toBeGreaterThan(0);
  say({ type: "complete", id: "1" });
  await expect.poll(() => api.calls.every(({ wasAborted }) => wasAborted)).toBe(true);
  await quiet(api);
  expect(api.calls.length).toBeLessThanOrEqual(LIMITS.readsInFlightPerKey);
  expect(messages).toEqual([]);
});

test.skipIf(process.env.PLAIN_LIBRARY).each([
  ["Server-Sent Events", ({ subscribe }, query) => subscribe(query).ended],
  ["WebSocket", ({ webSocket }, query) => collect(webSocket().iterate({ query }))],
])("over %s, each event's solver is passed on without being decoded", async (_, follow) => {
  const params = largeParams();
  const gateway = await gatewayFor({
    "/runs/r": (call) => ok((gateway.api.calls.length > 2 ? finishedRun : activeRun)("r", { params }))(call),
  });
  const stringify = vi.spyOn(JSON, "stringify");
  onTestFinished(() => stringify.mockRestore());
  const events = await follow(
    gateway,
    'subscription { runUpdated(id: "r") { status params { solverCode } } }',
  );
  expect(events.map(({ data }) => data.runUpdated.params.solverCode)).toEqual([
    params.solverCode,
    params.solverCode,
  ]);
  const encoded = stringify.mock.calls.flatMap(
    ([value]) => value?.data?.runUpdated?.params.solverCode.length ?? [],
  );
  expect(encoded.map((length) => length < 100)).toEqual([true, true]);
});
