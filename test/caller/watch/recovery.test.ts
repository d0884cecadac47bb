import { describe, expect, test } from "vitest";
import { runOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, MINUTE } from "../../support/clock.ts";
import { inTurn, raw, refuse } from "../../support/scripted-api.ts";
import { HISTORY, rowsOf, simulation, USAGE } from "./simulation.ts";

const BUDGETS = [
  ["360 calls a day", {}],
  ["600 calls a minute", { limit: 600, windowMs: MINUTE }],
];
const DOWN = refuse(500, "OOPS");
const watch = (id) => `subscription { runUpdated(id: "${id}") { status credits { charged } } }`;

async function openPage(options?) {
  const world = await simulation(options);
  const [history, usage] = [await world.open(HISTORY), await world.open(USAGE)];
  return { ...world, history, streams: [history, usage], top: () => rowsOf(history)[0] };
}

describe.each(BUDGETS)("on %s", (_, budget) => {
  test.each([
    ["fails", DOWN],
    ["says that the competition is unavailable", refuse(404, "NOT_FOUND")],
    ["is hidden by a proxy's 401", raw(401, "<html>")],
  ])("a page outlasts half an hour in which the API %s, says so, and catches up", async (_, fault) => {
    const { createRun, api, account, advance, status, timeUntil, top, streams, now } = await openPage(budget);
    const { id } = await createRun(5 * MINUTE);
    await advance(5_000);
    const downAt = now();
    api.routes["*"] = fault;
    for (const _ of [1, 2]) {
      await advance(15 * MINUTE);
      expect(Date.parse((await status()).failingSince) - downAt).toBeLessThanOrEqual(12_000);
    }
    api.routes["*"] = account.reply;
    expect(await timeUntil(() => top() === `${id} DONE`)).toBeLessThanOrEqual(13 * MINUTE);
    await advance(1_000);
    expect([(await status()).failingSince, ...streams.map(({ state }) => state)]).toEqual([
      null,
      "open",
      "open",
    ]);
  });

  test.each([
    ["garbage", raw(200, "<html>"), ["UPSTREAM_INVALID_RESPONSE"]],
    ["a 404", refuse(404, "NOT_FOUND"), []],
    ["a 403", refuse(403, "NO"), ["FORBIDDEN"]],
    ["a 500", DOWN, ["UPSTREAM_UNAVAILABLE"]],
  ])("a row whose first read is %s is stale until it catches up", async (_, fault, codes) => {
    const { open, api, advance, status, timeUntil } = await simulation(budget);
    api.routes["/runs/old-0"] = fault;
    const history = await open(HISTORY);
    expect([rowsOf(history).slice(0, 2), codesOf(history.events[0])]).toEqual([
      ["old-0 null", "old-1 DONE"],
      codes,
    ]);
    await advance(20 * MINUTE);
    expect([(await status()).failingSince, history.events.length]).toEqual([expect.any(String), 1]);
    delete api.routes["/runs/old-0"];
    expect(await timeUntil(() => rowsOf(history)[0] === "old-0 DONE")).toBeLessThanOrEqual(13 * MINUTE);
    expect((await status()).failingSince).toBeNull();
  });

  test("an event whose results failed is sent again, though nothing has changed", async () => {
    const { open, api, advance, status, timeUntil } = await simulation(budget);
    api.routes["/runs/old-0/results"] = DOWN;
    const stream = await open(
      "subscription { runsUpdated(first: 1) { edges { node { results { totalCount } } } } }",
    );
    await advance(5 * MINUTE);
    expect((await status()).failingSince).not.toBeNull();
    expect(api.callsTo("/runs/old-0/results").length).toBeLessThan(20);
    delete api.routes["/runs/old-0/results"];
    await timeUntil(() => !stream.events.at(-1).errors, 5 * MINUTE);
    expect(stream.events.at(-1).data.runsUpdated.edges[0].node.results.totalCount).toBe(1);
    expect((await status()).failingSince).toBeNull();
  });

  test("a row shows a charge that settles six minutes after the Run finished", async () => {
    const { createRun, history, timeUntil } = await openPage(budget);
    await createRun(30_000, { settlesAfterMs: 6 * MINUTE });
    const charged = () => history.events.at(-1).data.runsUpdated.edges[0].node.credits.charged;
    await timeUntil(() => charged() === null);
    expect(await timeUntil(() => charged() === 0.1)).toBeLessThanOrEqual(12 * MINUTE);
  });

  test("runUpdated shows a charge that settles within its five minutes", async () => {
    const { startRun, open, timeUntil } = await simulation(budget);
    const stream = await open(watch(startRun(30_000, { settlesAfterMs: 4.5 * MINUTE }).id));
    await timeUntil(() => stream.state === "complete");
    expect(stream.events.at(-1).data.runUpdated.credits.charged).toBe(0.1);
  });

  test("a wall clock that goes back an hour holds up no poll", async () => {
    const { createRun, setWallClock, advance, timeUntil, top, status } = await openPage(budget);
    const { id } = await createRun(30_000);
    await advance(5_000);
    setWallClock(-HOUR);
    await advance(10_000);
    expect(Date.parse((await status()).nextPollAt) - Date.now()).toBeLessThanOrEqual(12_000);
    expect(await timeUntil(() => top() === `${id} DONE`)).toBeLessThanOrEqual(30_000);
  });

  test("one failed poll on each side of a laptop's sleep doesn't end runUpdated", async () => {
    const { startRun, open, api, account, sleep, timeUntil } = await simulation(budget);
    const { id } = startRun(HOUR);
    const stream = await open(watch(id));
    api.routes["*"] = inTurn(DOWN, DOWN, account.reply);
    await timeUntil(() => api.calls.length === 2);
    sleep(8 * HOUR);
    await timeUntil(() => stream.state !== "open", 13 * MINUTE);
    expect([stream.events.at(-1).data.runUpdated.status, api.calls.length]).toEqual(["DONE", 4]);
  });
});

describe("on 360 calls a day", () => {
  // The first idle poll is of the history, and the second of usage.
  describe.each([1, 14])("a Run that is created elsewhere after %i minutes shows within 13", (minutes) => {
    test("if the history's poll fails once", async () => {
      const { advance, startRun, api, account, timeUntil, top } = await openPage();
      await advance(minutes * MINUTE);
      const { id } = startRun(HOUR);
      api.routes["/runs"] = inTurn(DOWN, account.reply);
      expect(await timeUntil(() => top() === `${id} RUNNING`)).toBeLessThanOrEqual(13 * MINUTE);
    });

    test("of being listed, if the list lags behind that poll", async () => {
      const { advance, startRun, api, account, timeUntil, top } = await openPage();
      await advance(minutes * MINUTE);
      const { id } = startRun(HOUR);
      account.unlisted.add(id);
      const polls = api.callsTo("/runs").length;
      await timeUntil(() => api.callsTo("/runs").length > polls);
      account.unlisted.clear();
      expect(await timeUntil(() => top() === `${id} RUNNING`)).toBeLessThanOrEqual(13 * MINUTE);
    });

    test("while usage fails", async () => {
      const { advance, startRun, api, timeUntil, top } = await openPage();
      api.routes["/usage"] = DOWN;
      await advance(minutes * MINUTE);
      const { id } = startRun(HOUR);
      expect(await timeUntil(() => top() === `${id} RUNNING`)).toBeLessThanOrEqual(13 * MINUTE);
    });
  });

  test("a finished Run that is deleted leaves the page within 26 minutes", async () => {
    const { advance, account, timeUntil, top } = await openPage();
    await advance(13 * MINUTE);
    account.runs.shift();
    expect(await timeUntil(() => top() === "old-1 DONE")).toBeLessThanOrEqual(26 * MINUTE);
  });

  test("an active one leaves at its next poll", async () => {
    const { createRun, advance, timeUntil, top, status } = await openPage();
    const { remove } = await createRun(HOUR);
    await advance(2 * MINUTE);
    remove();
    expect(await timeUntil(() => top() === "old-0 DONE")).toBeLessThanOrEqual(30_000);
    expect((await status()).failingSince).toBeNull();
  });

  test("a Run that is never listed, or never charged, costs few calls", async () => {
    const { account, startRun, advance, api } = await openPage();
    account.unlisted.add(startRun(1).id);
    account.runs.unshift(
      runOf("unsettled", "+", {
        finishedAt: new Date(Date.now() - 24 * HOUR).toISOString(),
        credits: { charged: null },
      }),
    );
    await advance(8 * HOUR);
    expect(api.callsTo("/runs").length).toBeLessThanOrEqual(30);
    expect(api.callsTo("/runs/unsettled").length).toBeLessThanOrEqual(10);
  });

  test("a spent budget is waited out at no call, and the page is stale meanwhile", async () => {
    const { api, account, advance, startRun, status, timeUntil, top } = await openPage();
    api.routes["*"] = inTurn(refuse(429, "SLOW", "No.", { "retry-after": "7200" }), account.reply);
    api.calls.length = 0;
    const { id } = startRun(MINUTE);
    await advance(2 * HOUR);
    expect([api.calls.length, (await status()).failingSince]).toEqual([1, expect.any(String)]);
    expect(await timeUntil(() => top() === `${id} DONE`)).toBeLessThanOrEqual(13 * MINUTE);
  });

  test("a revoked key ends each subscription with one error", async () => {
    const { api, advance, streams } = await openPage();
    api.routes["*"] = refuse(401, "REVOKED");
    await advance(26 * MINUTE);
    expect(streams.map(({ events }) => events.flatMap(codesOf))).toEqual([
      ["UNAUTHENTICATED"],
      ["UNAUTHENTICATED"],
    ]);
  });
});

test("a poll that gets through starts runUpdated's ten minutes again", async () => {
  const { startRun, open, api, account, advance, status } = await simulation({
    limit: 600,
    windowMs: MINUTE,
  });
  const stream = await open(watch(startRun(HOUR).id));
  for (const _ of [1, 2]) {
    api.routes["*"] = DOWN;
    await advance(8 * MINUTE);
    expect(Date.now() - Date.parse((await status()).failingSince)).toBeGreaterThan(7 * MINUTE);
    api.routes["*"] = account.reply;
    await advance(MINUTE);
    expect([(await status()).failingSince, stream.state]).toEqual([null, "open"]);
  }
});
