import { versionInfo } from "graphql";
import { describe, expect, test, vi } from "vitest";
import { codesOf } from "../../support/client.ts";
import { exactClock, MINUTE, quiet } from "../../support/clock.ts";
import { activeRun, finishedRun, solverParams, usage } from "../../support/fixtures.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { drop, hang, inTurn, ok, page, rateLimit, raw, refuse } from "../../support/scripted-api.ts";

const watch = (fields = "status", id = "r") => `subscription { runUpdated(id: "${id}") { ${fields} } }`;
const runsIn = (events) => events.map(({ data }) => data?.runUpdated);
const statusesIn = (events) => runsIn(events).map((run) => run?.status);
const REAL_PACE = { POLL_INTERVAL_MS: "2000", UPSTREAM_TIMEOUT_MS: "3600000" };
const pending = ok(activeRun("r", { status: "pending" }));
const running = ok(activeRun("r"));

/** An active Run that differs at every read. */
function everChanging(changes = {}) {
  let llmCalls = 0;
  return (call) => ok(activeRun(call.id, { ...changes, usage: { llmCalls: ++llmCalls } }))(call);
}

describe("runUpdated", () => {
  test.each(["done", "failed", "cancelled"])(
    "sends each change once, and completes at %s",
    async (status) => {
      const { subscribe, api } = await gatewayFor({
        "/runs/r": inTurn(pending, pending, running, ok(finishedRun("r", { status }))),
      });
      const stream = subscribe(watch());
      expect(statusesIn(await stream.ended)).toEqual(["PENDING", "RUNNING", status.toUpperCase()]);
      await quiet(api);
      expect([stream.state, api.calls.length]).toEqual(["complete", 4]);
    },
  );

  test("waits for the charge of a Run that ends unsettled", async () => {
    const failed = (charged) => ok(finishedRun("r", { status: "failed", credits: { charged } }));
    const { subscribe } = await gatewayFor({
      "/runs/r": inTurn(running, failed(null), failed(null), failed(0.1)),
    });
    const events = await subscribe(watch("credits { charged }")).ended;
    expect(runsIn(events).map(({ credits }) => credits.charged)).toEqual([null, null, 0.1]);
  });

  test("stops waiting for it five minutes after the Run finished", async () => {
    const finishedAt = new Date(Date.now() - MINUTE).toISOString();
    const { subscribe, api } = await gatewayFor(
      { "/runs/r": ok(finishedRun("r", { finishedAt, credits: { charged: null } })) },
      REAL_PACE,
    );
    const advance = exactClock(api);
    const stream = subscribe(watch());
    await advance(3.5 * MINUTE);
    expect(stream.state).toBe("open");
    await advance(MINUTE);
    expect([statusesIn(await stream.ended), stream.state]).toEqual([["DONE"], "complete"]);
  });

  test("serves an archived Run on one small call", async () => {
    const { subscribe, api } = await gatewayFor({ "/runs/r": ok(finishedRun("r")), "/usage": ok(usage()) });
    for (const _ of [1, 2]) expect(statusesIn(await subscribe(watch()).ended)).toEqual(["DONE"]);
    expect(api.called()).toEqual(["/runs/r", "/usage"]);
  });

  test("has one poller for any number of subscribers", async () => {
    const { subscribe, api } = await gatewayFor({ "/runs/r": pending });
    const streams = Array.from({ length: 100 }, () => subscribe(watch()));
    await expect.poll(() => streams.every(({ events }) => events.length === 1)).toBe(true);
    api.routes["/runs/r"] = inTurn(running, ok(finishedRun("r")));
    api.calls.length = 0;
    for (const { ended } of streams) expect(statusesIn(await ended).at(-1)).toBe("DONE");
    expect(api.calls).toHaveLength(2);
  });

  test("resolves each event with fresh loaders", async () => {
    const result = (problemId) => page([{ problemId }]);
    const { subscribe, api } = await gatewayFor({
      "/runs/r": running,
      "/runs/r/results": inTurn(result("a"), result("b")),
    });
    const stream = subscribe(watch("results { edges { node { problemId } } }"));
    await expect.poll(() => stream.events).toHaveLength(1);
    api.routes["/runs/r"] = ok(finishedRun("r"));
    expect(runsIn(await stream.ended).map(({ results }) => results.edges[0].node.problemId)).toEqual([
      "a",
      "b",
    ]);
  });

  test("gives a slow subscriber the latest state, not a queue", async () => {
    const params = solverParams("x".repeat(400_000));
    const { subscribe, query, api } = await gatewayFor({ "/runs/r": everChanging({ params }) });
    const copies = Array.from({ length: 10 }, (_, index) => `copy${index}: solverCode`);
    const stream = subscribe(watch(`status params { ${copies} }`));
    await expect.poll(() => stream.response).toBeDefined();
    stream.response.pause();
    await expect.poll(() => api.calls.length).toBeGreaterThan(60);
    api.routes["/runs/r"] = ok(finishedRun("r"));
    await expect
      .poll(async () => (await query("{ apiStatus { nextPollAt } }")).data.apiStatus.nextPollAt)
      .toBeNull();
    stream.response.resume();
    expect(statusesIn(await stream.ended).at(-1)).toBe("DONE");
    expect(stream.events.length).toBeLessThan(20);
  });
});

describe("failures", () => {
  test.each([
    ["a missing Run", refuse(404, "NOT_FOUND"), "NOT_FOUND"],
    ["a passing fault", refuse(500, "OOPS"), "UPSTREAM_UNAVAILABLE"],
  ])("the first event fails at once on %s", async (_, reply, code) => {
    const { subscribe, api } = await gatewayFor({ "/runs/r": reply });
    expect((await subscribe(watch()).ended).map(codesOf)).toEqual([[code]]);
    expect(api.calls).toHaveLength(1);
  });

  test("a subscription without a key makes no call", async () => {
    const { as, api } = await gatewayFor();
    expect((await as(undefined).subscribe(watch()).ended).map(codesOf)).toEqual([["UNAUTHENTICATED"]]);
    expect(api.calls).toEqual([]);
  });

  test("a revoked key doesn't get the state of a Run that it is already watching", async () => {
    const { subscribe, api } = await gatewayFor({ "/runs/r": running }, { POLL_INTERVAL_MS: "60000" });
    const first = subscribe(watch());
    await expect.poll(() => first.events).toHaveLength(1);
    api.routes["/runs/r"] = refuse(401, "REVOKED");
    expect(await subscribe(watch()).ended).toMatchObject([
      { data: null, errors: [{ extensions: { code: "UNAUTHENTICATED" } }] },
    ]);
  });

  test.each([
    [401, "UNAUTHENTICATED"],
    [404, "NOT_FOUND"],
  ])("passing faults are ridden out, and a %i ends the stream with one error", async (status, code) => {
    const busy = refuse(503, "BUSY");
    const faults = [busy, busy, busy, refuse(429, "SLOW"), raw(200, "<html>"), drop];
    const { subscribe, api } = await gatewayFor({
      "/runs/r": inTurn(pending, ...faults, running, refuse(status, "NO")),
    });
    const events = await subscribe(watch()).ended;
    expect([statusesIn(events), events.map(codesOf)]).toEqual([
      ["PENDING", "RUNNING", undefined],
      [[], [], [code]],
    ]);
    expect(api.calls).toHaveLength(9);
  });

  test.each([
    [refuse(500, "OOPS"), "UPSTREAM_UNAVAILABLE", 30],
    [refuse(429, "SLOW", "No.", { "retry-after": "7200" }), "RATE_LIMITED", 3],
  ])("ten minutes of faults end the stream (%#)", async (fault, code, mostCalls) => {
    const { subscribe, api } = await gatewayFor({ "/runs/r": inTurn(running, fault) }, REAL_PACE);
    const advance = exactClock(api);
    const stream = subscribe(watch());
    await advance(9.5 * MINUTE);
    expect(stream.state).toBe("open");
    await advance(3 * MINUTE);
    expect((await stream.ended).map(codesOf)).toEqual([[], [code]]);
    expect(api.calls.length).toBeLessThanOrEqual(mostCalls);
  });
});

test("a subscription whose one field is skipped is a request error", async () => {
  const { subscribe, api, logs } = await gatewayFor();
  const events = await subscribe("subscription { usageUpdated @skip(if: true) { id } }").ended;
  expect([events.map(codesOf), "data" in events[0], api.calls, logs]).toEqual([
    // graphql 17 refuses it earlier, in validation.
    [[versionInfo.major < 17 ? "BAD_USER_INPUT" : "GRAPHQL_VALIDATION_FAILED"]],
    false,
    [],
    [],
  ]);
});

describe("usageUpdated", () => {
  test("doesn't go back to a read from before a creation", async () => {
    const credits = (available) => ok(usage({ credits: { available } }));
    const routes = { "/usage": inTurn(credits(3), hang, credits(1)), "POST /runs": ok({ runId: "new" }) };
    const { subscribe, query, api } = await gatewayFor(routes, { POLL_INTERVAL_MS: "600000" });
    const stream = subscribe("subscription { usageUpdated { credits { available } } }");
    const seen = () => stream.events.map(({ data }) => data.usageUpdated.credits.available);
    await expect.poll(seen).toEqual([3]);
    const outdated = query("{ usage { id } }");
    await expect.poll(() => api.calls).toHaveLength(2);
    await query(
      'mutation { createRun(input: { solverName: "", solverCode: "x", allowedModels: [], problemIds: ["p"] }) { runId } }',
    );
    await expect.poll(seen).toEqual([3, 1]);
    credits(2)(api.calls[1]);
    await outdated;
    await quiet(api);
    expect(seen()).toEqual([3, 1]);
  });

  test("takes the passing of time for no change", async () => {
    const later = {
      updatedAt: "2026-10-05T09:31:00Z",
      activity: { last30DaysStartedAt: "2026-09-05T09:31:00Z" },
    };
    const { subscribe, api } = await gatewayFor({
      "/usage": inTurn(ok(usage()), ok(usage(later)), ok(usage({ credits: { available: 1 } }))),
    });
    const stream = subscribe("subscription { usageUpdated { credits { available } } }");
    await expect.poll(() => api.calls.length).toBeGreaterThan(4);
    expect(stream.events.map(({ data }) => data.usageUpdated.credits.available)).toEqual([31.2, 1]);
  });
});

describe("polling", () => {
  test("slows to 15 intervals while nothing changes, and speeds up at a change", async () => {
    const { subscribe, api } = await gatewayFor({ "/runs/r": pending }, REAL_PACE);
    const advance = exactClock(api);
    subscribe(watch());
    const lastGap = () => api.calls.at(-1).at - api.calls.at(-2).at;
    await advance(3 * MINUTE);
    expect(lastGap()).toBe(30_000);
    api.routes["/runs/r"] = everChanging();
    await advance(MINUTE);
    expect(lastGap()).toBe(2_000);
  });

  test.each([
    ["between polls", running],
    ["during a poll", hang],
  ])("stops, and leaves no timer, when the last watcher leaves %s", async (_, reply) => {
    const { subscribe, api } = await gatewayFor(
      { "/runs/r": inTurn(ok(activeRun("r"), rateLimit(600, 60)), reply) },
      REAL_PACE,
    );
    const advance = exactClock(api);
    const stream = subscribe(watch());
    await advance(MINUTE, () => api.calls.length > 1);
    stream.close();
    await quiet(api);
    const callsAtClose = api.calls.length;
    await advance(2 * MINUTE);
    expect([api.calls.length, vi.getTimerCount()]).toEqual([callsAtClose, 0]);
  });
});
