import { describe, expect, test } from "vitest";
import { callLimit, fakeAccount, runOf } from "../support/account.ts";
import { codesOf } from "../support/client.ts";
import { HOUR, MINUTE, quiet, simulatedClock } from "../support/clock.ts";
import { activeRun, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { hang, ok, rateLimit, refuse } from "../support/scripted-api.ts";
import { simulation } from "./watch/simulation.ts";

const MANY = "query ($ids: [ID!]!) { runsByIds(ids: $ids) { id } }";
const ids = (count) => Array.from({ length: count }, (_, index) => `r${index}`);
const STATUS = "{ callLimit callsRemaining resetsAt nextPollAt failingSince }";
const active = (count) => ids(count).map((id) => runOf(id, "."));

describe("the call budget", () => {
  test("a scan stops at the last 20 calls, which small operations can still have, and none is sent in vain", async () => {
    const { query, api } = await gatewayFor({
      "*": fakeAccount(active(250), callLimit(210, 24 * HOUR)).reply,
    });
    const scan = await query(MANY, { ids: ids(250) });
    expect([scan.data.runsByIds.filter(Boolean).length, api.calls.length]).toEqual([190, 190]);
    expect(scan.errors[0].extensions).toMatchObject({ code: "RATE_LIMITED", retryAt: expect.any(String) });

    expect(codesOf(await query(MANY, { ids: ids(3) }))).toEqual(["RATE_LIMITED"]);
    const small = await Promise.all(ids(30).map((id) => query(MANY, { ids: [id] })));
    expect([small.filter(({ errors }) => !errors).length, api.calls.length]).toEqual([18, 210]);
  });

  test("a read waits for a reset that comes within its deadline", async () => {
    const { query, api } = await gatewayFor();
    const advance = simulatedClock(api);
    api.routes["*"] = fakeAccount(active(120), callLimit(50, 20_000)).reply;
    let answer: unknown;
    query(MANY, { ids: ids(120) }).then((result) => {
      answer = result;
    });
    await advance(MINUTE, 500, () => answer);
    expect([answer.errors, api.calls.length]).toEqual([undefined, 120]);
  });

  test("an answer that comes late doesn't undo a newer one", async () => {
    const { query, api } = await gatewayFor({ "*": hang });
    const [slow, quick] = ["slow", "quick"].map((id) => query(MANY, { ids: [id] }));
    await expect.poll(() => api.calls).toHaveLength(2);
    const window = rateLimit(0, 3600);
    ok(activeRun("r"), window)(api.callsTo("/runs/quick")[0]);
    await quick;
    ok(activeRun("r"), { ...window, "x-ratelimit-remaining": "1" })(api.callsTo("/runs/slow")[0]);
    await slow;
    expect([codesOf(await query("{ usage { id } }")), api.calls.length]).toEqual([["RATE_LIMITED"], 2]);
  });

  test("a wall clock that goes back an hour doesn't put off the reset", async () => {
    const { query, advance, setWallClock } = await simulation({ limit: 5, windowMs: 50_000 });
    const codes = async () => codesOf(await query("{ usage { id } }"));
    for (let call = 0; call < 5; call++) await codes();
    setWallClock(-HOUR);
    const { retryAt } = (await query("{ usage { id } }")).errors[0].extensions;
    expect((Date.parse(retryAt) - Date.now()) / 10_000).toBeCloseTo(5, 0);
    await advance(52_000);
    expect(await codes()).toEqual([]);
  });

  test("a reset that came during a laptop's sleep has come", async () => {
    const { query, sleep } = await simulation({ limit: 5 });
    for (let call = 0; call < 5; call++) await query("{ usage { id } }");
    sleep(25 * HOUR);
    expect((await query(`{ apiStatus ${STATUS} }`)).data.apiStatus.callsRemaining).toBe(5);
  });

  test("Retry-After as a date goes by the API's clock", async () => {
    const apiNow = Date.now() - HOUR;
    const headers = {
      date: new Date(apiNow).toUTCString(),
      "retry-after": new Date(apiNow + 10 * MINUTE).toUTCString(),
    };
    const { query } = await gatewayFor({ "/usage": refuse(429, "SLOW", "No.", headers) });
    const { retryAt } = (await query("{ usage { id } }")).errors[0].extensions;
    expect((Date.parse(retryAt) - Date.now()) / MINUTE).toBeCloseTo(10, 0);
  });
});

describe("apiStatus", () => {
  test("is null until the API has spoken, makes no call, and answers when the budget is spent", async () => {
    const window = rateLimit(0, 3600);
    const { query, as, api } = await gatewayFor({ "/usage": ok(usage(), window) });
    const status = async (client = { query }) =>
      (await client.query(`{ apiStatus ${STATUS} }`)).data.apiStatus;
    expect(Object.values(await status())).toEqual(Array(5).fill(null));
    await query("{ usage { id } }");
    const resetsAt = new Date(window["x-ratelimit-reset"] * 1000).toISOString();
    expect(await status()).toEqual({
      callLimit: 360,
      callsRemaining: 0,
      resetsAt,
      nextPollAt: null,
      failingSince: null,
    });
    expect([
      (await status(as("sair_other"))).callLimit,
      await status(as(undefined)),
      api.calls.length,
    ]).toEqual([null, null, 1]);
  });

  test("apiStatusUpdated follows the key's polls, at most once a second, and makes none of its own", async () => {
    const { subscribe, query, api } = await gatewayFor({}, { POLL_INTERVAL_MS: "2000" });
    const advance = simulatedClock(api);
    api.routes["*"] = fakeAccount(active(1), callLimit(360, 24 * HOUR)).reply;
    const stream = subscribe(`subscription { apiStatusUpdated ${STATUS} }`);
    await advance(5_000);
    expect([stream.events.length, api.calls.length]).toEqual([1, 0]);

    for (const _ of [1, 2, 3]) await query("{ usage { id } }");
    subscribe('subscription { runUpdated(id: "r0") { id } }');
    await quiet(api);
    const nextPollAt = new Date(Date.now() + 12_000).toISOString();
    await advance(3_000);
    expect(stream.events.slice(1)).toMatchObject([
      { data: { apiStatusUpdated: { callsRemaining: 356, nextPollAt } } },
    ]);
  });
});
