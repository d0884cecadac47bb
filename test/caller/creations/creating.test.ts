import { describe, expect, test } from "vitest";
import { codesOf, collect } from "../../support/client.ts";
import { quiet } from "../../support/clock.ts";
import { NOWHERE } from "../../support/command.ts";
import { activeRun, usage } from "../../support/fixtures.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { drop, hang, inTurn, ok, rateLimit, raw, refuse } from "../../support/scripted-api.ts";

const input = { solverName: " mine ", solverCode: "pass", allowedModels: ["m"], problemIds: ["p1", "p2"] };
const create = (fields = "runId") =>
  `mutation ($input: CreateRunInput!) { createRun(input: $input) { ${fields} } }`;
const created = ok({ runId: "new" });
const CREATED = { data: { createRun: { runId: "new" } } };
const AVAILABLE = "usage { credits { available } }";
const withCredits = (available) => ok(usage({ credits: { available } }));

describe("the request", () => {
  test.each(["# ◇ ∀\r\n", "\ufeff\t😀\0 ", "\n".repeat(500_000)])(
    "carries the solver byte for byte (%#)",
    async (solverCode) => {
      const { query, api } = await gatewayFor({
        "POST /runs": raw(201, '{"ok":true,"data":{"runId":"new","more":1}}'),
      });
      expect(await query(create(), { input: { ...input, solverCode, problemIds: [" p1", "p2\r"] } })).toEqual(
        CREATED,
      );
      expect(api.calls.map(({ body }) => JSON.parse(body))).toEqual([{ ...input, solverCode }]);
      expect(api.calls[0].headers["content-type"]).toBe("application/json");
    },
  );

  test.each([{ problemIds: [] }, { solverCode: "\ud800" }])("is not sent with %j", async (changes) => {
    const { query, api } = await gatewayFor();
    const answer = await query(create(), { input: { ...input, ...changes } });
    expect([codesOf(answer), api.calls]).toEqual([["BAD_USER_INPUT"], []]);
    expect(answer.errors[0].message).toContain(Object.keys(changes)[0]);
  });

  test("is refused from clients that would send it again, and over GET", async () => {
    const { webSocket, subscribe, query, url, api } = await gatewayFor({ "POST /runs": created });
    const overSocket = await collect(webSocket().iterate({ query: create(), variables: { input } }));
    const overEvents = await subscribe(create(), { input }).ended;
    expect([...overSocket, ...overEvents].map(codesOf)).toEqual([["BAD_USER_INPUT"], ["BAD_USER_INPUT"]]);
    const search = new URLSearchParams({ query: create(), variables: JSON.stringify({ input }) });
    expect((await fetch(`${url}?${search}`)).status).toBe(405);
    expect(api.calls).toEqual([]);
    expect(
      await query(create(), { input }, { headers: { accept: "text/event-stream, application/json;q=0.1" } }),
    ).toEqual(CREATED);
  });

  test("skips a full queue and a spent budget", async () => {
    const { query, api } = await gatewayFor({ "POST /runs": created, "*": hang });
    const backlog = query("query ($ids: [ID!]!) { runsByIds(ids: $ids) { id } }", {
      ids: Array.from({ length: 40 }, (_, index) => `r${index}`),
    });
    await expect.poll(() => api.calls).toHaveLength(32);
    expect(await query(create(), { input })).toEqual(CREATED);
    api.calls.slice(0, 32).forEach(ok(activeRun("r"), rateLimit(0, 3600)));
    expect(codesOf(await backlog)).toContain("RATE_LIMITED");
    expect(await query(create(), { input })).toEqual(CREATED);
  });

  test("outlives its caller", async () => {
    const { query, api } = await gatewayFor({ "POST /runs": hang });
    const leaving = new AbortController();
    const answer = query(create(), { input }, { signal: leaving.signal }).catch(() => "left");
    await expect.poll(() => api.calls).toHaveLength(1);
    leaving.abort();
    await quiet(api);
    expect([await answer, api.calls[0].wasAborted]).toEqual(["left", false]);
  });
});

describe("its failures", () => {
  test.each([
    ["a dropped socket", drop],
    ["a timeout", hang],
    ["a 503", refuse(503, "BUSY")],
    ["a 2xx that isn't JSON", raw(200, "<html>")],
    ["a 2xx without the id", ok({ id: "new" })],
  ])("%s after sending is OUTCOME_UNKNOWN, after one POST", async (_, reply) => {
    const { query, api } = await gatewayFor({ "POST /runs": reply }, { UPSTREAM_TIMEOUT_MS: "700" });
    const { data, errors } = await query(create(), { input });
    expect(data).toEqual({ createRun: null });
    expect(errors).toMatchObject([
      {
        message: expect.stringContaining("history"),
        extensions: { code: "OUTCOME_UNKNOWN", retryable: false },
      },
    ]);
    expect(api.called()).toEqual(["POST /runs"]);
  });

  test("a connection that was never made leaves no doubt", async () => {
    const { query } = await gatewayFor({}, { SAIR_API_URL: NOWHERE });
    expect(codesOf(await query(create(), { input }))).toEqual(["UPSTREAM_UNAVAILABLE"]);
  });

  test.each([
    [429, "RATE_LIMITED"],
    [403, "FORBIDDEN"],
    [422, "BAD_USER_INPUT"],
  ])("a %i keeps the API's code and message, and reads still work", async (status, code) => {
    const reply = refuse(status, "DAILY_QUOTA", "That was your last Run today.", rateLimit(0, 3600));
    const { query, api } = await gatewayFor({ "POST /runs": reply, "/usage": ok(usage()) });
    const [error] = (await query(create(), { input })).errors;
    expect(error.extensions).toMatchObject({ code, upstreamCode: "DAILY_QUOTA" });
    expect(error.message).toContain("That was your last Run today.");
    expect((await query("{ usage { id } }")).errors).toBeUndefined();
    expect(api.called()).toEqual(["POST /runs", "/usage", "/usage"]);
  });

  test("the id survives a failure to read the new Run", async () => {
    const { query } = await gatewayFor({ "POST /runs": created, "/runs/new": refuse(500, "OOPS") });
    const answer = await query(create("runId run { id }"), { input });
    expect([answer.data.createRun, codesOf(answer)]).toEqual([
      { runId: "new", run: null },
      ["UPSTREAM_UNAVAILABLE"],
    ]);
  });
});

describe("reads after it", () => {
  test("join no earlier call, and each creation gets its own", async () => {
    const { query, api } = await gatewayFor({
      "POST /runs": created,
      "/usage": inTurn(hang, withCredits(2), withCredits(1)),
    });
    const earlier = query(`{ ${AVAILABLE} }`);
    await expect.poll(() => api.calls).toHaveLength(1);
    const twice = `mutation ($input: CreateRunInput!) {
      a: createRun(input: $input) { ${AVAILABLE} } b: createRun(input: $input) { ${AVAILABLE} } }`;
    const { a, b } = (await query(twice, { input })).data;
    withCredits(3)(api.calls[0]);
    expect([(await earlier).data, a, b].map((one) => one.usage.credits.available)).toEqual([3, 2, 1]);
    expect(api.called()).toEqual(["/usage", "POST /runs", "/usage", "POST /runs", "/usage"]);
  });

  test.each([created, drop])("refresh the key's usage watchers (%#)", async (reply) => {
    const routes = { "POST /runs": reply, "/usage": inTurn(withCredits(2), withCredits(1)) };
    const { query, subscribe } = await gatewayFor(routes, { POLL_INTERVAL_MS: "600000" });
    const stream = subscribe("subscription { usageUpdated { credits { available } } }");
    await expect.poll(() => stream.events).toHaveLength(1);
    await query(create(), { input });
    await expect
      .poll(() => stream.events.map(({ data }) => data.usageUpdated.credits.available))
      .toEqual([2, 1]);
  });
});
