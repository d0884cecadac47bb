import { describe, expect, test } from "vitest";
import { callLimit, fakeAccount, runOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, MINUTE, quiet, simulatedClock } from "../../support/clock.ts";
import { activeRun, usage } from "../../support/fixtures.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { hang, inTurn, ok, refuse } from "../../support/scripted-api.ts";

const REAL_PACE = { POLL_INTERVAL_MS: "2000", UPSTREAM_TIMEOUT_MS: "3600000" };
const HISTORY = "subscription { runsUpdated { edges { runId node { status } } } }";
const rowsIn = ({ data }) => data.runsUpdated.edges.map(({ runId, node }) => `${runId} ${node?.status}`);

/** A Run that lasts this long, and has completed another problem whenever it is read. */
function timedRun(runId, lastsMs) {
  const endsAt = Date.now() + lastsMs;
  let [completed, lastReadAt] = [0, 0];
  return () => {
    if (Date.now() > lastReadAt) [completed, lastReadAt] = [Math.min(completed + 1, 59), Date.now()];
    return runOf(runId, "+".repeat(Date.now() < endsAt ? completed : 60).padEnd(60, "."));
  };
}

async function simulation(limit) {
  const entries = Array.from({ length: 20 }, (_, index) => runOf(`old${index}`, "+"));
  const gateway = await gatewayFor({}, REAL_PACE);
  const advance = simulatedClock(gateway.api);
  const answer = fakeAccount(entries, limit()).reply;
  gateway.api.routes["*"] = answer;

  /** How long after its end a Run's subscriber hears of it. */
  async function lagOf(lastsMs, fields) {
    const [runId, endsAt] = [`run${entries.length}`, Date.now() + lastsMs];
    entries.unshift(timedRun(runId, lastsMs));
    const stream = gateway.subscribe(`subscription { runUpdated(id: "${runId}") { status ${fields} } }`);
    await advance(lastsMs + HOUR, lastsMs > HOUR ? 20_000 : 1_000, () => stream.state !== "open");
    expect([stream.events.at(-1).data.runUpdated.status, stream.events.flatMap(codesOf)]).toEqual([
      "DONE",
      [],
    ]);
    const lag = Date.now() - endsAt;
    entries[0] = entries[0]();
    return lag;
  }
  return { ...gateway, entries, advance, lagOf };
}

describe.each(["", "results { totalCount }"])("on 360 calls a day, selecting %j", (fields) => {
  const thin = () => simulation(() => callLimit(360, 24 * HOUR));
  const TARGETS = [
    [30_000, 15_000],
    [10 * MINUTE, 3 * MINUTE],
    [6 * HOUR, 15 * MINUTE],
  ];

  test.each(TARGETS)("the end of a Run of %i ms is reported within %i", async (lastsMs, withinMs) => {
    const { lagOf } = await thin();
    expect(await lagOf(lastsMs, fields)).toBeLessThanOrEqual(withinMs);
  });

  test("five one-minute Runs in a row are each reported within 30 s, beside an open page", async () => {
    const { lagOf, subscribe } = await thin();
    for (const text of [HISTORY, "subscription { usageUpdated { id } }"]) subscribe(text);
    for (let run = 0; run < 5; run++) expect(await lagOf(MINUTE, fields)).toBeLessThanOrEqual(30_000);
  });

  test.each(TARGETS)(
    "an idle page spends 40 calls in eight hours, and a Run of %i ms is still in time",
    async (lastsMs, withinMs) => {
      const { lagOf, subscribe, advance, api } = await thin();
      const streams = [HISTORY, "subscription { usageUpdated { id } }"].map((text) => subscribe(text));
      await advance(MINUTE, 1_000, () => streams.every(({ events }) => events.length > 0));
      const firstCalls = api.calls.length;
      await advance(8 * HOUR, 20_000);
      expect(api.calls.length - firstCalls).toBeLessThanOrEqual(40);
      expect(await lagOf(lastsMs, fields)).toBeLessThanOrEqual(withinMs);
      expect(api.calls.length).toBeLessThanOrEqual(180);
    },
  );
});

test.each([0, -90_000, -20_000, 20_000, 90_000])(
  "at 600 calls a minute, with a jittering reset and a clock %i ms ahead, 50 watchers spend half",
  async (skewMs) => {
    let [calls, used] = [0, undefined];
    const { subscribe, query, entries, advance } = await simulation(() => {
      const limit = callLimit(600, MINUTE, { skewMs, jitter: () => calls++ % 2 });
      return () => {
        const counted = limit();
        used = counted.used;
        return counted;
      };
    });
    entries.length = 0;
    for (let index = 0; index < 50; index++) {
      entries.push(() => ({ run: activeRun(`r${index}`, { usage: { llmCalls: calls } }) }));
      subscribe(`subscription { runUpdated(id: "r${index}") { id } }`);
    }
    await advance(3 * MINUTE + 50_000, 500);
    expect((await query("{ usage { id } }")).errors).toBeUndefined();
    for (const minute of [0, 1, 2]) {
      expect(used.get(minute)).toBeLessThanOrEqual(305);
      expect(used.get(minute)).toBeGreaterThan(200);
    }
  },
);

describe("runsUpdated", () => {
  test("keeps every row true, shows a Run made elsewhere, and spends no call on an event", async () => {
    const entries = [runOf("b", "."), runOf("a", "+")];
    const { subscribe, api } = await gatewayFor({ "*": fakeAccount(entries).reply });
    const stream = subscribe(HISTORY);
    const rows = () => rowsIn(stream.events.at(-1));
    await expect.poll(rows).toEqual(["b RUNNING", "a DONE"]);
    entries[0] = runOf("b", "+");
    await expect.poll(rows).toEqual(["b DONE", "a DONE"]);
    entries.unshift(runOf("c", "+"));
    await expect.poll(rows).toEqual(["c DONE", "b DONE", "a DONE"]);
    expect([stream.events.length, api.callsTo("/runs/a").length, api.callsTo("/runs/c").length]).toEqual([
      3, 1, 1,
    ]);
  });

  test("on a thin budget is watched through usage, and hears of a creation at once", async () => {
    const { subscribe, query, entries, advance, api } = await simulation(() => callLimit(360, 24 * HOUR));
    const stream = subscribe("subscription { runsUpdated(first: 1) { edges { node { id } } } }");
    const newest = () => stream.events.at(-1).data.runsUpdated.edges[0].node.id;
    await advance(HOUR, 20_000);
    entries.unshift(runOf("elsewhere", "+"));
    await advance(14 * MINUTE, 20_000);
    expect([newest(), api.callsTo("/runs").length, api.calls.length]).toEqual(["elsewhere", 2, 8]);

    api.routes["POST /runs"] = ok({ runId: "mine" });
    await query(
      'mutation { createRun(input: { solverName: "", solverCode: "x", allowedModels: [], problemIds: ["p"] }) { runId } }',
    );
    await quiet(api);
    // The history lags behind the creation.
    entries.unshift(runOf("mine", "."));
    await advance(10_000);
    expect(newest()).toBe("mine");
  });

  test("a Run that can't be read is an error in its own row, until it can", async () => {
    const routes = {
      "*": fakeAccount([runOf("b", "+"), runOf("a", "+")]).reply,
      "/runs/b": refuse(500, "OOPS"),
    };
    const { subscribe, api } = await gatewayFor(routes);
    const stream = subscribe(HISTORY);
    await expect.poll(() => stream.events.map(rowsIn)).toEqual([["b undefined", "a DONE"]]);
    expect(stream.events[0].errors).toMatchObject([{ path: ["runsUpdated", "edges", 0, "node"] }]);
    delete api.routes["/runs/b"];
    await expect.poll(() => rowsIn(stream.events.at(-1))).toEqual(["b DONE", "a DONE"]);
    api.routes["*"] = refuse(401, "REVOKED");
    expect(codesOf((await stream.ended).at(-1))).toEqual(["UNAUTHENTICATED"]);
  });
});

test("a Run that settles refreshes the key's usage subscribers", async () => {
  const { subscribe, lagOf, api } = await simulation(() => callLimit(360, 24 * HOUR));
  const stream = subscribe("subscription { usageUpdated { activity { runsCreated { total } } } }");
  await quiet(api);
  await lagOf(30_000, "");
  await quiet(api);
  expect(stream.events.map(({ data }) => data.usageUpdated.activity.runsCreated.total)).toEqual([20, 21]);
});

test("once a scan has spent the budget, watchers leave some of its last calls to queries", async () => {
  const { subscribe, query, entries, advance } = await simulation(() => callLimit(100, 24 * HOUR));
  for (let index = 0; index < 100; index++) entries.push(runOf(`live${index}`, "."));
  subscribe('subscription { runUpdated(id: "live0") { id } }');
  await query("{ solvers(runs: 120) { runCount } }");
  await advance(HOUR, 20_000);
  expect((await query("{ usage { id } }")).errors).toBeUndefined();
});

test("a poll that gets through starts the ten minutes of patience again", async () => {
  const { subscribe, query, api } = await gatewayFor({ "/runs/r": ok(activeRun("r")) }, REAL_PACE);
  const advance = simulatedClock(api);
  const stream = subscribe('subscription { runUpdated(id: "r") { id } }');
  const failingSince = async () =>
    (await query("{ apiStatus { failingSince } }")).data.apiStatus.failingSince;
  for (const _ of [1, 2]) {
    await quiet(api);
    api.routes["/runs/r"] = refuse(500, "OOPS");
    await advance(8 * MINUTE, 5_000);
    expect(Date.now() - Date.parse(await failingSince())).toBeGreaterThan(7 * MINUTE);
    api.routes["/runs/r"] = ok(activeRun("r"));
    await advance(MINUTE, 5_000);
    expect([await failingSince(), stream.state]).toEqual([null, "open"]);
  }
});

test("a read from before a creation is not published to watchers after it", async () => {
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

test("a subscription whose one field is skipped is a request error", async () => {
  const { subscribe, api, logs } = await gatewayFor();
  const events = await subscribe("subscription { usageUpdated @skip(if: true) { id } }").ended;
  expect([events.map(codesOf), "data" in events[0], api.calls, logs]).toEqual([
    [["BAD_USER_INPUT"]],
    false,
    [],
    [],
  ]);
});
