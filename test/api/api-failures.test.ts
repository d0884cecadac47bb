import { brotliCompressSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { codesOf } from "../support/client.ts";
import { NOWHERE } from "../support/command.ts";
import { activeRun, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { collectGarbage } from "../support/heap.ts";
import { drop, hang, inTurn, ok, raw, refuse, scriptedApi } from "../support/scripted-api.ts";

const RUN = '{ run(id: "r") { id } }';
const TWO_RUNS = '{ a: run(id: "a") { id } b: run(id: "b") { id } }';
const body = (data) => JSON.stringify({ ok: true, data });

describe("the error table", () => {
  test.each([
    [401, "UNAUTHENTICATED", false, 1],
    [403, "FORBIDDEN", false, 1],
    [404, "NOT_FOUND", false, 1],
    [400, "BAD_USER_INPUT", false, 1],
    [422, "BAD_USER_INPUT", false, 1],
    [409, "UPSTREAM_REJECTED", false, 1],
    [429, "RATE_LIMITED", true, 1],
    [500, "UPSTREAM_UNAVAILABLE", true, 1],
    [502, "UPSTREAM_UNAVAILABLE", true, 3],
    [503, "UPSTREAM_UNAVAILABLE", true, 3],
    [504, "UPSTREAM_UNAVAILABLE", true, 3],
  ])("%i in the envelope is %s", async (status, code, retryable, tries) => {
    const { post, api } = await gatewayFor({
      "/usage": refuse(status, "WHY", "Because."),
      "/runs/r": ok(activeRun("r")),
    });
    const response = await post(JSON.stringify({ query: '{ usage { id } run(id: "r") { id } }' }));
    const { data, errors } = await response.json();
    expect(response.status).toBe(200);
    expect(data).toEqual({ usage: null, run: { id: "r" } });
    expect(errors[0].extensions).toEqual({ code, retryable, upstreamStatus: status, upstreamCode: "WHY" });
    expect(errors[0].message).toContain("Because.");
    expect(api.callsTo("/usage")).toHaveLength(tries);
  });

  test.each([
    [
      "Cloudflare's 403",
      raw(403, "error code: 1010", { "content-type": "text/plain" }),
      "UPSTREAM_UNAVAILABLE",
    ],
    ["an HTML 404", raw(404, "<h1>1010</h1>"), "UPSTREAM_UNAVAILABLE"],
    ["another server's JSON 404", raw(404, '{"error":{"code":"NOT_FOUND"}}'), "UPSTREAM_UNAVAILABLE"],
    ["an empty 200", raw(200, ""), "UPSTREAM_INVALID_RESPONSE"],
    ["cut-off JSON", raw(200, body(activeRun("r")).slice(0, -9)), "UPSTREAM_INVALID_RESPONSE"],
    ["a 200 that says it failed", refuse(200, "NOT_FOUND"), "UPSTREAM_INVALID_RESPONSE"],
    ["damaged gzip", raw(200, "1010", { "content-encoding": "gzip" }), "UPSTREAM_INVALID_RESPONSE"],
  ])("%s is a coded error that blames neither the key nor the Run", async (_, reply, code) => {
    const { query, api } = await gatewayFor({ "/runs/r": reply });
    const answer = await query(RUN);
    expect(codesOf(answer)).toEqual([code]);
    expect(answer.errors[0].message).not.toMatch(/key|1010/);
    expect(api.calls).toHaveLength(1);
  });

  test("a 401 that is not in the API's envelope says that a proxy may have sent it", async () => {
    const { query } = await gatewayFor({ "/runs/r": raw(401, "<h1>Sign in</h1>") });
    const [{ message, extensions }] = (await query(RUN)).errors;
    expect(extensions).toEqual({ code: "UNAUTHENTICATED", retryable: false, upstreamStatus: 401 });
    expect(message).toContain("proxy");
    expect(message).not.toMatch(/new one|Sign in/);
  });

  test("a wrong shape names its field", async () => {
    const { query } = await gatewayFor({ "/runs/r": ok(activeRun("r", { credits: { held: "lots" } })) });
    const answer = await query(RUN);
    expect(codesOf(answer)).toEqual(["UPSTREAM_INVALID_RESPONSE"]);
    expect(answer.errors[0].message).toContain("data.credits.held");
  });

  test("a redirect is not followed", async () => {
    const elsewhere = await scriptedApi();
    const { query } = await gatewayFor({ "/runs/r": raw(302, "", { location: elsewhere.url }) });
    expect(codesOf(await query(RUN))).toEqual(["UPSTREAM_UNAVAILABLE"]);
    expect(elsewhere.calls).toEqual([]);
  });

  test("an API that can't be reached is not named", async () => {
    const { query } = await gatewayFor({}, { SAIR_API_URL: NOWHERE });
    const answer = await query(RUN);
    expect(codesOf(answer)).toEqual(["UPSTREAM_UNAVAILABLE"]);
    expect(JSON.stringify(answer)).not.toContain("127.0.0.1");
  });

  test("a key that the API echoes reaches no answer and no log", async () => {
    const reply = refuse(401, `BAD_${KEY}`, `${KEY} is unknown at https://api.example/usage`);
    const { query, logs } = await gatewayFor({ "/runs/r": reply }, { LOG_LEVEL: "trace" });
    const answer = await query(RUN);
    expect(answer.errors[0].message).toContain("[key] is unknown at [URL]");
    expect(logs).toHaveLength(1);
    expect(JSON.stringify([answer, logs])).not.toContain(KEY);
  });

  test("a 429 with Retry-After fails after one call, with the time", async () => {
    const { query, api } = await gatewayFor({
      "/runs/r": refuse(429, "SLOW", "No.", { "retry-after": "3600" }),
    });
    const { extensions } = (await query(RUN)).errors[0];
    expect(extensions.code).toBe("RATE_LIMITED");
    expect((Date.parse(extensions.retryAt) - api.calls[0].at) / 60_000).toBeCloseTo(60, 0);
    expect(api.calls).toHaveLength(1);
  });
});

describe("retries and the deadline", () => {
  test("of two Runs, one answers 503 once, and both arrive", async () => {
    const { query, api } = await gatewayFor({
      "/runs/a": ok(activeRun("a")),
      "/runs/b": inTurn(refuse(503, "BUSY"), ok(activeRun("b"))),
    });
    expect(await query(TWO_RUNS)).toEqual({ data: { a: { id: "a" }, b: { id: "b" } } });
    expect(api.called().sort()).toEqual(["/runs/a", "/runs/b", "/runs/b"]);
  });

  test("a kept-alive socket that drops as the read arrives is retried", async () => {
    const { query, api } = await gatewayFor({
      "/runs/r": inTurn(ok(activeRun("r")), drop, ok(activeRun("r"))),
    });
    await query(RUN);
    expect(await query(RUN)).toEqual({ data: { run: { id: "r" } } });
    expect(api.calls).toHaveLength(3);
  });

  test("a key's 8 retries last across its operations, and a success earns one back", async () => {
    const { query, as, api } = await gatewayFor({ "/runs/r": refuse(503, "BUSY"), "/usage": ok(usage()) });
    for (let asked = 0; asked < 12; asked++) await query(RUN);
    expect(api.calls.splice(0)).toHaveLength(20);
    await as("sair_other").query(RUN);
    expect(api.calls.splice(0)).toHaveLength(3);
    await query("{ usage { id } }");
    await query(RUN);
    expect(api.called()).toEqual(["/usage", "/runs/r", "/runs/r"]);
  });

  test("a 503 that asks for a pause is not retried", async () => {
    const { query, api } = await gatewayFor({
      "/runs/r": refuse(503, "BUSY", "No.", { "retry-after": "30" }),
    });
    expect((await query(RUN)).errors[0].extensions).toMatchObject({
      retryable: true,
      retryAt: expect.any(String),
    });
    expect(api.calls).toHaveLength(1);
  });

  test.each([
    ["never answers", hang],
    ["stalls in its body", ({ response }) => response.write("{")],
  ])("of two Runs, one %s and times out alone, even after a garbage collection", async (_, reply) => {
    const { query, api } = await gatewayFor(
      { "/runs/a": ok(activeRun("a")), "/runs/b": reply },
      { UPSTREAM_TIMEOUT_MS: "800" },
    );
    const pending = query(TWO_RUNS);
    await expect.poll(() => api.calls).toHaveLength(2);
    collectGarbage();
    const answer = await pending;
    expect(answer.data).toEqual({ a: { id: "a" }, b: null });
    expect(codesOf(answer)).toEqual(["UPSTREAM_TIMEOUT"]);
    await expect.poll(() => api.callsTo("/runs/b").map((call) => call.wasAborted)).toEqual([true]);
  });

  test("one deadline covers all the tries", async () => {
    const { query, api } = await gatewayFor(
      { "/runs/r": refuse(503, "BUSY") },
      { UPSTREAM_TIMEOUT_MS: "250" },
    );
    expect(codesOf(await query(RUN))).toEqual(["UPSTREAM_TIMEOUT"]);
    expect(api.calls.length).toBeLessThan(3);
  });
});

describe.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])("%s", (encoding, compress) => {
  const compressed = (status, text) => raw(status, compress(text), { "content-encoding": encoding });

  test("is read like plain, on a 200 and on a 404", async () => {
    const { query } = await gatewayFor({
      "/runs/a": compressed(200, body(activeRun("a"))),
      "/runs/b": compressed(404, '{"ok":false,"error":{"code":"NOT_FOUND","message":"No."}}'),
    });
    expect(await query(TWO_RUNS)).toEqual({ data: { a: { id: "a" }, b: null } });
  });

  test("is capped by its decoded size", async () => {
    const { query } = await gatewayFor({
      "/usage": compressed(200, body(usage()) + " ".repeat(16 * 2 ** 20)),
    });
    const answer = await query("{ usage { id } }");
    expect(codesOf(answer)).toEqual(["UPSTREAM_INVALID_RESPONSE"]);
    expect(answer.errors[0].message).toContain("16 MiB");
  });
});
