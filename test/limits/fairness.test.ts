import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Cancellation } from "../../src/base/cancellation.ts";
import { Capacity } from "../../src/limits/capacity.ts";
import { createPools } from "../../src/limits/pools.ts";
import { RequestClaims } from "../../src/limits/request-claims.ts";
import { TurnThrottle } from "../../src/limits/turn-throttle.ts";
import { codesOf } from "../support/client.ts";
import { quiet } from "../support/clock.ts";
import { activeRun, finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { collectGarbage } from "../support/heap.ts";
import { watchPools } from "../support/pools.ts";
import { hang, ok, raw, refuse } from "../support/scripted-api.ts";

const many = (fields = "id") => `query ($ids: [ID!]!) { runsByIds(ids: $ids) { ${fields} } }`;
const ids = (count, prefix = "r") => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const largeReply = (make) => raw(200, JSON.stringify({ data: make("r", { params: largeParams() }) }));

function buffersMb() {
  // Twice, because buffers are freed a collection late.
  collectGarbage();
  collectGarbage();
  return process.memoryUsage().arrayBuffers / 2 ** 20;
}

describe("nothing costly happens before it is checked", () => {
  test.each([
    ["problems(setId: $text) { totalCount }", "ID!"],
    ["run(id: $text) { id }", "ID!"],
    ["runs(first: 1, after: $text) { edges { runId } }", "String"],
  ])("250 aliases of %s with 4 MB are refused by length", async (field, type) => {
    const { as, api } = await gatewayFor();
    const text = `query ($text: ${type}) { ${ids(250, "a").map((alias) => `${alias}: ${field}`)} }`;
    for (const [key, value] of [
      [undefined, "İ".repeat(2_000_000)],
      [KEY, `${" ".repeat(4_000_000)}r`],
    ]) {
      expect(codesOf(await as(key).query(text, { text: value }))).toEqual(Array(250).fill("BAD_USER_INPUT"));
    }
    expect(api.calls).toEqual([]);
  });

  test("a request with no key sets nothing aside", async () => {
    const { as } = await gatewayFor({}, {}, { bytesInFlight: 1_000_000 });
    const answer = await as(undefined).query(many("params { problems { position } }"), { ids: ids(250) });
    expect(new Set(codesOf(answer))).toEqual(new Set(["UNAUTHENTICATED"]));
  });

  test.each([401, 403])("a key's first %i ends its queued reads", async (status) => {
    const { query, api } = await gatewayFor({ "*": refuse(status, "NO") });
    expect([codesOf(await query(many(), { ids: ids(250) })).length, api.calls.length <= 32]).toEqual([
      250,
      true,
    ]);
  });

  test("250 ids against an API that is down make only a few retries", async () => {
    const { query, api } = await gatewayFor({ "*": refuse(503, "DOWN") });
    expect([codesOf(await query(many(), { ids: ids(250) })).length, api.calls.length]).toEqual([250, 258]);
  });

  test("a key can't queue more than 2,000 reads", async () => {
    const { query, api } = await gatewayFor({ "*": hang });
    const leaving = new AbortController();
    const sets = (prefix) =>
      `{ ${ids(250, prefix).map((id) => `${id}: problems(setId: "${id}") { totalCount }`)} }`;
    for (const prefix of "abcdefgh") query(sets(prefix), {}, { signal: leaving.signal }).catch(() => {});
    await expect.poll(() => api.calls).toHaveLength(32);
    await quiet(api, 200);
    const last = query(sets("z"));
    await quiet(api, 200);
    api.routes["*"] = ok({ items: [] });
    leaving.abort();
    expect(codesOf(await last)).toEqual(Array(218).fill("OVERLOADED"));
  });
});

describe("the last quarter is for small holders", () => {
  test("of calls: made-up keys delay no honest one, and send nothing after their first 401", async () => {
    const { query, as, api } = await gatewayFor(
      { "/usage": ok(usage()), "*": hang },
      {},
      { callsInFlight: 256 },
    );
    const floods = ids(12, "sair_made_up_").map((key) => as(key).query(many(), { ids: ids(250) }));
    await expect.poll(() => api.calls.length).toBeGreaterThanOrEqual(192);
    expect(await query("{ usage { id } }")).toEqual({ data: { usage: { id: "usage" } } });

    api.routes["*"] = refuse(401, "NO");
    api.calls.filter(({ key }) => key !== KEY).forEach(api.routes["*"]);
    await Promise.all(floods);
    expect(api.calls.length).toBeLessThanOrEqual(12 * 32 + 1);
  });

  test("of streams: one key can't take them all", async () => {
    const { webSocket, as } = await gatewayFor({}, { MAX_STREAMS: "100" });
    const firstOf = async (socket) => {
      const first = socket.iterate({ query: "subscription { apiStatusUpdated { callLimit } }" }).next();
      return first.then(
        () => "open",
        ([error]) => error.extensions.code,
      );
    };
    const socket = webSocket();
    const outcomes = await Promise.all(ids(100).map(() => firstOf(socket)));
    expect(outcomes).toEqual([...Array(75).fill("open"), ...Array(25).fill("LIMIT_EXCEEDED")]);
    expect(await firstOf(as("sair_other").webSocket())).toBe("open");
  });

  test("whatever is claimed and given up, the bound holds, and a waiter is never left beside enough free capacity", () => {
    const step = fc.tuple(
      fc.constantFrom("a", "b", "c"),
      fc.integer({ min: 1, max: 75 }),
      fc.option(fc.nat()),
    );
    fc.assert(
      fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
        const capacity = new Capacity(100, 8);
        const lives = [];
        const held = () => ["a", "b", "c"].map((holder) => capacity.heldBy(holder));
        const used = () => held().reduce((sum, amount) => sum + amount);
        for (const [holder, amount, leaver] of steps) {
          const [life, before] = [new Cancellation(), capacity.heldBy(holder)];
          lives.push(life);
          const wait = capacity.claim(holder, life).add(amount);
          wait?.catch(() => {});
          if (!wait && used() > 75) expect(before + amount).toBeLessThanOrEqual(8);
          if (leaver !== null) lives.splice(leaver % lives.length, 1)[0].cancel();
          expect(used()).toBeLessThanOrEqual(100);
          if (lives.length > 0) expect(used()).toBeGreaterThan(0);
        }
        for (const life of lives) life.cancel();
        expect(held()).toEqual([0, 0, 0]);
      }),
      { seed: 15, numRuns: 500 },
    );
  });
});

describe("a long line for memory", () => {
  const SOLVER = "params { solverCode }";
  const WAYS = {
    queries: ({ query }) => query(`{ run(id: "r") { ${SOLVER} } }`),
    subscriptions: async ({ subscribe }) =>
      (await subscribe(`subscription { runUpdated(id: "r") { ${SOLVER} } }`).ended)[0],
  };

  test.each(Object.entries(WAYS))("drops the %s of made-up keys, and keeps honest ones", async (_, ask) => {
    const usageOf = (call) => (call.key.includes("made_up") ? refuse(401, "NO") : ok(usage()))(call);
    const { as, api } = await gatewayFor(
      { "/runs/r": hang, "/usage": usageOf },
      {},
      { bytesInFlight: 1_000_000 },
    );
    const pools = watchPools();
    const first = ids(5, "sair_first_").map((key) => ask(as(key)));
    await expect.poll(pools.waits).toBe(4);
    const honest = ask(as(KEY));
    const madeUp = await Promise.all(ids(20, "sair_made_up_").map((key) => ask(as(key))));
    expect(madeUp.flatMap(codesOf)).toEqual(Array(20).fill("UNAUTHENTICATED"));

    api.routes["/runs/r"] = ok(finishedRun("r"));
    api.routes["/runs/r"](api.callsTo("/runs/r")[0]);
    expect((await Promise.all([...first, honest])).flatMap(codesOf)).toEqual([]);
    expect([api.callsTo("/usage").length, api.callsTo("/runs/r").length]).toEqual([21, 6]);
  });

  test("is never joined by an operation without a key, even when unsent answers have overfilled the pool", () => {
    const [pools, life] = [createPools(), new Cancellation()];
    pools.bytesInFlight.claim(KEY, life).set(2 * pools.bytesInFlight.max);
    const claims = new RequestClaims(pools, 1_000, life, life, () => {});
    expect([claims.reserveAnswer(), claims.reserveFirstEvent(life)]).toEqual([undefined, undefined]);
    expect(pools.bytesInFlight.waiterCount).toBe(0);
  });
});

test("a throttle makes way for new connections, but a flood of them can't stop it", async () => {
  const throttle = new TurnThrottle(2);
  let passed = 0;
  for (let task = 0; task < 10; task++)
    Promise.resolve(throttle.pass(new Cancellation())).then(() => passed++);
  async function passedAfter(turns, eachTurn = () => {}) {
    for (let turn = 0; turn < turns; turn++) {
      eachTurn();
      await nextTurn();
    }
    return passed;
  }
  expect(await passedAfter(1)).toBe(4);
  expect(await passedAfter(16, () => throttle.skipNextTurn())).toBe(4);
  expect(await passedAfter(1, () => throttle.skipNextTurn())).toBe(6);
  expect(await passedAfter(2)).toBe(10);
});

describe("what is counted is what is held", () => {
  test("two keys each get the problem ids of 250 Runs of full size", async () => {
    const { as } = await gatewayFor({ "*": largeReply(finishedRun) });
    const text = many("params { problems { problemId } }");
    for (const { data, errors } of await Promise.all(
      ["sair_a", "sair_b"].map((key) => as(key).query(text, { ids: ids(250) })),
    )) {
      expect([errors, data.runsByIds.at(-1).params.problems.length]).toEqual([undefined, 100]);
    }
  });

  test("an operation that waits holds none of the bytes that it didn't select", async () => {
    const { query, api } = await gatewayFor({ "/runs/r0": hang, "*": largeReply(activeRun) });
    const before = buffersMb();
    const answer = query(many("status params { problems { position } }"), { ids: ids(100) });
    await expect.poll(() => api.calls).toHaveLength(100);
    await expect.poll(() => buffersMb() - before, { interval: 100, timeout: 5_000 }).toBeLessThan(10);
    ok(activeRun("r0"))(api.callsTo("/runs/r0")[0]);
    expect((await answer).errors).toBeUndefined();
  });

  test("nor does a state that waits for its event", async () => {
    const { subscribe, api } = await gatewayFor(
      { "*": (call) => (call.route.endsWith("results") ? hang : reply)(call) },
      { POLL_INTERVAL_MS: "60000" },
    );
    const reply = largeReply(activeRun);
    const before = buffersMb();
    for (const id of ids(30))
      subscribe(`subscription { runUpdated(id: "${id}") { results { totalCount } } }`);
    await expect.poll(() => api.calls).toHaveLength(60);
    await expect.poll(() => buffersMb() - before, { interval: 100, timeout: 5_000 }).toBeLessThan(5);
  });

  test("a backlog of unread answers holds back all but two of a key's reads", async () => {
    const start = (call) => call.response.writeHead(200).write(`{"data":${" ".repeat(20_000)}`);
    const { as, api, query } = await gatewayFor({ "/usage": ok(usage()), "*": hang });
    const pools = watchPools();
    const leaving = new AbortController();
    const ask = (key) =>
      as(key)
        .query(many("status"), { ids: ids(32) }, { signal: leaving.signal })
        .catch(() => {});
    for (const key of ids(6, "sair_busy_")) ask(key);
    await expect.poll(() => api.calls).toHaveLength(192);
    api.calls.forEach(start);
    // The memory for arriving answers holds 19 of the usual size.
    await expect.poll(pools.waits).toBeGreaterThan(160);
    ask("sair_late");
    await expect.poll(() => api.calls).toHaveLength(194);
    expect(await query("{ usage { id } }")).toEqual({ data: { usage: { id: "usage" } } });
    expect(api.calls).toHaveLength(195);
    leaving.abort();
    await expect.poll(() => pools.heldBy("sair_")).toBe(0);
  });

  test("large answers take turns to arrive, and all do", async () => {
    const body = JSON.stringify({ data: activeRun("r", { params: largeParams(8) }) });
    const { query } = await gatewayFor({
      "*": raw(200, body, { "content-length": Buffer.byteLength(body), connection: "close" }),
    });
    expect(await query(many("status"), { ids: ids(40) })).toEqual({
      data: { runsByIds: Array(40).fill({ status: "RUNNING" }) },
    });
  });
});
