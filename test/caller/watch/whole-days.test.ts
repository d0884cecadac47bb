import fc from "fast-check";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../support/clock.ts";
import { drop, raw, refuse } from "../../support/scripted-api.ts";
import { DAY, HISTORY, simulation, USAGE } from "./simulation.ts";

const SEEDS = Number(process.env.SEEDS ?? 3);
const RESULTS = "subscription { runsUpdated(first: 10) { edges { node { results { totalCount } } } } }";
const FAULTS = [refuse(500, "OOPS"), refuse(503, "BUSY"), refuse(404, "NOT_FOUND"), raw(200, "<html>"), drop];
/** The slowest promise in docs/freshness.md: a deletion, or a change of usage alone. */
const CATCH_UP_MS = 26 * MINUTE;

const seconds = (min, max) => fc.integer({ min, max }).map((count) => count * 1_000);
const step = fc.record({
  action: fc.constantFrom("create", "create", "elsewhere", "delete", "outage", "clock", "sleep", "reload"),
  lastsMs: fc.oneof(seconds(1, 70), seconds(70, 900)),
  settlesAfterMs: fc.constantFrom(0, 0, 20_000, 6 * MINUTE),
  listLagMs: fc.constantFrom(0, 5_000, 3 * MINUTE),
  fault: fc.constantFrom(...FAULTS),
  route: fc.constantFrom("*", "*", "/runs", "/usage"),
  clockMs: fc.constantFrom(-HOUR, -5_000, HOUR, -DAY),
  pauseMs: fc.oneof(seconds(0, 30), seconds(30, 600)),
});
/** A few things that happen close together, and the quiet hours after them. */
const episode = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 4 }),
  quietMs: seconds(7_200, 18_000),
});

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
  "two days of creations, outages, lagging lists, resets and clock changes, from seed %i",
  async (seed) => {
    const world = await simulation({ latencyMs: 1_000 * (seed % 3), skewMs: 45_000 * ((seed % 4) - 1) });
    const { account, api, advance, open, now } = world;
    const healthy = api.routes["*"];
    const openPage = async () => [await open(HISTORY), await open(USAGE), await open(RESULTS)];
    let streams = await openPage();
    let lastChangeAt = now();
    const after = (ms, change) => {
      lastChangeAt = Math.max(lastChangeAt, now() + ms);
      setTimeout(change, ms);
    };
    const noteRun = ({ id, endsAt }, { listLagMs, settlesAfterMs }) => {
      lastChangeAt = Math.max(lastChangeAt, endsAt + settlesAfterMs);
      account.unlisted.add(id);
      after(listLagMs, () => account.unlisted.delete(id));
    };
    let outages = 0;

    const ACTIONS = {
      async create(step) {
        // A creation goes through even when reads fail.
        api.routes["POST /runs"] = healthy;
        noteRun(await world.createRun(step.lastsMs, { ...step, isListed: false }), step);
      },
      elsewhere: (step) => noteRun(world.startRun(step.lastsMs, step), step),
      delete: ({ lastsMs }) => after(0, () => account.runs.splice((lastsMs / 1_000) % 4, 1)),
      outage({ route, fault, lastsMs }) {
        outages++;
        api.routes[route] = fault;
        after(2 * lastsMs, () => {
          api.routes[route] = route === "*" ? healthy : undefined;
          outages--;
        });
      },
      clock: ({ clockMs }) => world.setWallClock(clockMs),
      sleep({ lastsMs }) {
        // The test's own timers sleep too.
        lastChangeAt = Math.max(lastChangeAt, now()) + 10 * lastsMs;
        world.sleep(10 * lastsMs);
      },
      async reload() {
        // A first read that fails ends its subscription.
        if (outages > 0) return;
        for (const stream of streams) stream.close();
        await advance(1_000);
        streams = await openPage();
      },
    };

    async function expectTheTruth(story) {
      const runs = account.runs.map((entry) => (typeof entry === "function" ? entry() : entry));
      const [history, usage, results] = streams.map(({ events }) => events.at(-1));
      const rows = runs.slice(0, 10).map(({ run: { runId, status, credits } }) => ({
        runId,
        node: { status: status.toUpperCase(), credits: { charged: credits.charged } },
      }));
      const counts = runs
        .slice(0, 10)
        .map((run) => ({ node: { results: { totalCount: run.results.length } } }));
      expect(history, story).toEqual({ data: { runsUpdated: { edges: rows } } });
      expect(results, story).toEqual({ data: { runsUpdated: { edges: counts } } });
      expect(usage.data.usageUpdated.credits.reserved, story).toBe(0);
      expect(
        streams.map(({ state }) => state),
        story,
      ).toEqual(["open", "open", "open"]);
    }

    const startedAt = now();
    for (const { steps, quietMs } of fc.sample(episode, { seed, numRuns: 24 })) {
      if (now() - startedAt > 2 * DAY) break;
      for (const step of steps) {
        await ACTIONS[step.action](step);
        await advance(step.pauseMs);
      }
      await advance(Math.max(lastChangeAt - now(), 0) + CATCH_UP_MS);
      const { failingSince, callsRemaining } = await world.status();
      // A page may be stale only once the subscriptions' half is nearly spent, and the status must then say so.
      if (failingSince === null) await expectTheTruth(JSON.stringify(steps));
      else expect(callsRemaining, JSON.stringify(steps)).toBeLessThan(180 + 20);
      await advance(quietMs);
    }
    await advance(DAY - ((now() - startedAt) % DAY) + CATCH_UP_MS);
    await expectTheTruth("after the next reset");
    expect([world.usage.overdrawn, world.logs.filter(({ level }) => level >= 50)]).toEqual([0, []]);
  },
);
