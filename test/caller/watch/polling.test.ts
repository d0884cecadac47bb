import { describe, expect, test } from "vitest";
import { runOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, MINUTE } from "../../support/clock.ts";
import { activeRun } from "../../support/fixtures.ts";
import { DAY, dashboardOperations, HISTORY, rowsOf, simulation, USAGE } from "./simulation.ts";

const watch = (id, fields = "") => `subscription { runUpdated(id: "${id}") { status ${fields} } }`;
const RESULTS = "results { totalCount }";

/** How long after its end a Run's subscriber hears of it. */
async function lagOf({ startRun, subscribe, timeUntil, now }, lastsMs, fields) {
  const { id, endsAt } = startRun(lastsMs);
  const stream = subscribe(watch(id, fields));
  await timeUntil(() => stream.state !== "open", lastsMs + HOUR);
  expect([stream.events.at(-1).data.runUpdated.status, stream.events.flatMap(codesOf)]).toEqual(["DONE", []]);
  return now() - endsAt;
}

describe.each(["", RESULTS])("on 360 calls a day, selecting %j", (fields) => {
  test.each([
    [30_000, 15_000],
    [10 * MINUTE, 3 * MINUTE],
    [6 * HOUR, 15 * MINUTE],
  ])("the end of a Run of %i ms is reported within %i, beside an open page", async (lastsMs, withinMs) => {
    const world = await simulation({ latencyMs: 1_000 });
    for (const text of [HISTORY, USAGE]) await world.open(text);
    expect(await lagOf(world, lastsMs, fields)).toBeLessThanOrEqual(withinMs);
    expect(world.api.calls.length).toBeLessThanOrEqual(180);
  });

  test("nine 30 s Runs in a row are each reported within 15 s", async () => {
    const world = await simulation({ latencyMs: 1_000 });
    for (const text of [HISTORY, USAGE]) await world.open(text);
    for (let run = 0; run < 9; run++) expect(await lagOf(world, 30_000, fields)).toBeLessThanOrEqual(15_000);
  });

  test("with 40 calls left for six hours, two Runs spend at most 20, and never fall silent", async () => {
    const { startRun, open, advance, api, now, account } = await simulation({
      limit: 360,
      windowMs: 6 * HOUR,
    });
    const startedAt = now();
    const unheard = { route: "/usage", response: { setHeader() {}, writeHead: () => ({ end() {} }) } };
    for (let call = 0; call < 320; call++) account.reply(unheard);
    const streams = [];
    for (const _ of [1, 2]) streams.push(await open(watch(startRun(7 * HOUR).id, fields)));
    await advance(6 * HOUR - MINUTE);

    expect(api.calls.length).toBeLessThanOrEqual(20);
    for (let third = 0; third < 3; third++) {
      const within = api.calls.filter(({ at }) => Math.floor((at - startedAt) / (2 * HOUR)) === third);
      expect(within.length).toBeGreaterThanOrEqual(2);
      expect(within.length).toBeLessThanOrEqual(14);
    }
    for (const { events } of streams) expect(events.length).toBeGreaterThan(2);
  });
});

describe("on 360 calls a day", () => {
  test.each([0, 1_000, 2_500])(
    "the dashboard shows the ends of 20 Runs in eight hours within 20 s, at 10 reads each, when a call takes %i ms",
    async (latencyMs) => {
      const { LiveHistory, LiveUsage, LiveRun } = dashboardOperations();
      const { open, ask, subscribe, createRun, advance, timeUntil, now, reads, usage } = await simulation({
        latencyMs,
      });
      const [history] = [await open(LiveHistory), await open(LiveUsage)];
      const [costs, lags] = [[], []];
      for (let index = 0; index < 20; index++) {
        // The form reads a page of history before it offers problems.
        await ask("{ runs(first: 25) { edges { runId } } }");
        const [startedAt, readsBefore] = [now(), reads()];
        const { id, endsAt } = await createRun(30_000 + (40_000 * index) / 19);
        const view = subscribe(LiveRun, { id });
        await timeUntil(() => view.state === "complete" && rowsOf(history)[0] === `${id} DONE`);
        lags.push(now() - endsAt);
        expect([view.events.at(-1).data.runUpdated.unsolvedProblemIds, view.events.flatMap(codesOf)]).toEqual(
          [[], []],
        );
        await advance(10_000);
        costs.push(reads() - readsBefore);
        await advance(startedAt + 24 * MINUTE - now());
      }
      expect(costs.reduce((sum, cost) => sum + cost) / 20).toBeLessThanOrEqual(10);
      expect(Math.max(...lags)).toBeLessThanOrEqual(20_000);
      expect(usage.overdrawn).toBe(0);
    },
  );

  test("an idle page spends 40 calls in eight hours, on usage and the history in turn", async () => {
    const { open, advance, api } = await simulation();
    for (const text of [HISTORY, USAGE]) await open(text);
    api.calls.length = 0;
    await advance(8 * HOUR);
    expect(api.calls.length).toBeLessThanOrEqual(40);
    expect(api.called().slice(0, 4)).toEqual(["/runs", "/usage", "/runs", "/usage"]);
  });

  test("a Run that is created here joins the history with no call for the list, even if that lags", async () => {
    const { open, createRun, advance, api } = await simulation();
    const [history, usage] = [await open(HISTORY), await open(USAGE)];
    api.calls.length = 0;
    const { id } = await createRun(HOUR, { isListed: false });
    await advance(1_000);
    expect(rowsOf(history).slice(0, 2)).toEqual([`${id} RUNNING`, "old-0 DONE"]);
    expect(usage.events.at(-1).data.usageUpdated.credits.reserved).toBe(1);
    expect([history.events.length, api.called()]).toEqual([2, ["POST /runs", "/usage", `/runs/${id}`]]);
  });

  test("a subscriber that selects results gets new ones every two minutes, and one that doesn't gets each poll", async () => {
    const { startRun, open, advance, api } = await simulation();
    const { id } = startRun(150_000);
    const [progress, results] = [
      await open(watch(id, "progress { completedProblems }")),
      await open(watch(id, RESULTS)),
    ];
    await advance(4 * MINUTE);
    expect(progress.events.length).toBeGreaterThan(8);
    expect(results.events.map(({ data }) => data.runUpdated.results.totalCount)).toEqual([0, 9, 10]);
    expect(api.callsTo(`/runs/${id}/results`)).toHaveLength(3);
  });

  test("a Run that settles refreshes usage", async () => {
    const world = await simulation();
    const usage = await world.open("subscription { usageUpdated { activity { runsCreated { total } } } }");
    await lagOf(world, 30_000, "");
    await world.advance(1);
    expect(usage.events.map(({ data }) => data.usageUpdated.activity.runsCreated.total)).toEqual([20, 21]);
  });

  test("usage is read when the credits are renewed, and again if the API is late", async () => {
    const { open, account, advance, timeUntil, now } = await simulation({ skewMs: 90_000 });
    const renewal = (inMs) => new Date(now() + 90_000 + inMs).toISOString();
    account.usage = { credits: { available: 1, resetsAt: renewal(5 * MINUTE) } };
    const [, usage] = [await open(HISTORY), await open(USAGE)];
    const available = () => usage.events.at(-1).data.usageUpdated.credits.available;
    await advance(5 * MINUTE);
    account.usage = { credits: { available: 2, resetsAt: renewal(5 * MINUTE) } };
    expect(await timeUntil(() => available() === 2)).toBeLessThanOrEqual(4_000);
    await advance(5 * MINUTE + 10_000);
    account.usage = { credits: { available: 3, resetsAt: renewal(DAY) } };
    expect(await timeUntil(() => available() === 3)).toBeLessThanOrEqual(15_000);
  });

  test("the polls of active Runs go past half of the budget, and stop at the reserve", async () => {
    const { open, createRun, advance, api, status } = await simulation();
    await open(HISTORY);
    for (let run = 0; run < 10; run++) await createRun(2 * DAY);
    await advance(DAY - MINUTE);
    expect(api.calls.length).toBeGreaterThan(330);
    expect(api.calls.length).toBeLessThanOrEqual(340);
    expect((await status()).failingSince).not.toBeNull();
    await advance(2 * MINUTE);
    expect((await status()).failingSince).toBeNull();
  });
});

test("on 100 calls a day an idle page keeps to half of them", async () => {
  const { open, advance, api } = await simulation({ limit: 100 });
  for (const text of [HISTORY, USAGE]) await open(text);
  await advance(DAY - MINUTE);
  expect(api.calls.length).toBeLessThanOrEqual(50);
  expect(Date.now() - api.calls.at(-1).at).toBeLessThan(2 * HOUR);
});

test("on 300 calls an hour a long Run is polled every 25 s, within half of them", async () => {
  const { open, startRun, advance, api, usage } = await simulation({ limit: 300, windowMs: HOUR });
  const { id } = startRun(3 * HOUR);
  for (const text of [USAGE, watch(id)]) await open(text);
  await advance(HOUR + 30 * MINUTE);
  const [before, last] = api.callsTo(`/runs/${id}`).slice(-2);
  expect((last.at - before.at) / 10_000).toBeCloseTo(2.5, 0);
  expect(usage.byWindow.get(0)).toBeLessThanOrEqual(150);
});

test("once a scan has spent the budget, subscriptions leave its last calls to queries", async () => {
  const { open, query, account, advance } = await simulation({ limit: 100 });
  const ids = Array.from({ length: 100 }, (_, index) => `live${index}`);
  account.runs.push(...ids.map((id) => runOf(id, ".")));
  await open(watch("live0"));
  await query("query ($ids: [ID!]!) { runsByIds(ids: $ids) { id } }", { ids });
  await advance(HOUR);
  expect((await query("{ usage { id } }")).errors).toBeUndefined();
});

describe("at 600 calls a minute", () => {
  test.each([0, -90_000, -20_000, 20_000, 90_000])(
    "with a jittering reset and a clock %i ms ahead, 50 watchers spend half",
    async (skewMs) => {
      let calls = 0;
      const jitter = () => calls++ % 2;
      const world = await simulation({ limit: 600, windowMs: MINUTE, skewMs, jitter });
      world.account.runs.length = 0;
      for (let index = 0; index < 50; index++) {
        const run = activeRun(`r${index}`);
        world.account.runs.push(() => ({ run: { ...run, usage: { ...run.usage, llmCalls: calls } } }));
        world.subscribe(watch(`r${index}`));
      }
      await world.advance(3 * MINUTE + 50_000);
      expect((await world.query("{ usage { id } }")).errors).toBeUndefined();
      for (const minute of [0, 1, 2]) {
        expect(world.usage.byWindow.get(minute)).toBeLessThanOrEqual(305);
        expect(world.usage.byWindow.get(minute)).toBeGreaterThan(200);
      }
    },
  );

  test("a subscriber that selects results gets each problem as it is completed", async () => {
    const { startRun, open, advance } = await simulation({ limit: 600, windowMs: MINUTE });
    const stream = await open(watch(startRun(50_000).id, RESULTS));
    await advance(55_000);
    const counts = stream.events.map(({ data }) => data.runUpdated.results.totalCount);
    expect(counts).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  });
});
