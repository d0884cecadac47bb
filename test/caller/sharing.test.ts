import { describe, expect, test } from "vitest";
import { codesOf } from "../support/client.ts";
import { HOUR, jumpAhead, MINUTE, quiet } from "../support/clock.ts";
import { activeRun, finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { hang, inTurn, ok, rateLimit, raw, refuse } from "../support/scripted-api.ts";

const RUN = '{ run(id: "r") { credits { charged } } }';
const CHARGED = { data: { run: { credits: { charged: 0.1 } } } };
const USAGE = "{ usage { id } }";
const MANY = "query ($ids: [ID!]!) { runsByIds(ids: $ids) { id } }";
const ids = (count, prefix = "r") => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

/** A gateway that has read the finished Run "r" once. */
async function withArchivedRun(settings?) {
  const gateway = await gatewayFor({ "/runs/r": ok(finishedRun("r")), "/usage": ok(usage()) }, settings);
  await gateway.query(RUN);
  gateway.api.calls.length = 0;
  return gateway;
}

describe("reads in flight", () => {
  test("are shared within a key, never across keys, and aborted when the last caller leaves", async () => {
    const { query, as, api } = await gatewayFor({ "*": hang });
    // The second field shows when each request has arrived.
    const ask = (client, name) => {
      const leaving = new AbortController();
      const text = `{ run(id: "r") { id } own: run(id: "${name}") { id } }`;
      return {
        answer: client(text, {}, { signal: leaving.signal }).catch(() => "left"),
        leave: () => leaving.abort(),
      };
    };
    const [first, second, stranger] = [
      ask(query, "first"),
      ask(query, "second"),
      ask(as("sair_other").query, "third"),
    ];
    await expect.poll(() => api.calls).toHaveLength(5);
    const callBy = (key) => api.callsTo("/runs/r").find((call) => call.key === key);

    first.leave();
    stranger.leave();
    await expect
      .poll(() => [api.callsTo("/runs/first")[0].wasAborted, callBy("sair_other").wasAborted])
      .toEqual([true, true]);
    expect(callBy(KEY).wasAborted).toBe(false);
    for (const call of [callBy(KEY), ...api.callsTo("/runs/second")]) ok(activeRun(call.id))(call);
    expect(await second.answer).toEqual({ data: { run: { id: "r" }, own: { id: "second" } } });
  });
});

describe("finished Runs", () => {
  test("a dashboard of twenty costs one call once it has been seen", async () => {
    const { query, api } = await gatewayFor({
      "/usage": ok(usage()),
      "*": (call) => ok(finishedRun(call.id))(call),
    });
    const dashboard = () => query(MANY.replace("{ runsByIds", "{ usage { id } runsByIds"), { ids: ids(20) });
    const first = await dashboard();
    expect(api.calls.splice(0)).toHaveLength(21);
    expect(await dashboard()).toEqual(first);
    expect(api.called()).toEqual(["/usage"]);
  });

  test("another key makes its own call", async () => {
    const { as, api } = await withArchivedRun();
    api.routes["/runs/r"] = refuse(404, "NOT_FOUND");
    expect(await as("sair_other").query(RUN)).toEqual({ data: { run: null } });
    expect(api.calls).toMatchObject([{ route: "/runs/r", key: "sair_other" }]);
  });

  test.each([
    [401, "UNAUTHENTICATED", "deleted", "/runs/r"],
    [403, "FORBIDDEN", "only withheld", "/usage"],
  ])("a key refused with %i gets %s, and its Runs are %s", async (status, code, _, nextCall) => {
    const { query, api } = await withArchivedRun();
    api.routes["/usage"] = inTurn(refuse(status, "REVOKED"), ok(usage()));
    const answer = await query(RUN);
    expect([answer.data, codesOf(answer)]).toEqual([{ run: null }, [code]]);
    expect(await query(RUN)).toEqual(CHARGED);
    expect(api.called()).toEqual(["/usage", nextCall]);
  });

  test.each([refuse(503, "BUSY"), raw(403, "error code: 1010"), raw(200, "{")])(
    "when usage fails in another way, the Run itself is read (%#)",
    async (reply) => {
      const { query, api } = await withArchivedRun();
      api.routes["/usage"] = reply;
      expect(await query(RUN)).toEqual(CHARGED);
      expect(api.callsTo("/runs/r")).toHaveLength(1);
    },
  );

  test("a 404 for a Run's results drops the Run", async () => {
    const { query, api } = await withArchivedRun();
    api.routes["/runs/r"] = refuse(404, "NOT_FOUND");
    expect(await query('{ run(id: "r") { results { totalCount } } }')).toEqual({ data: { run: null } });
    expect(await query(RUN)).toEqual({ data: { run: null } });
  });

  test("a Run is not archived until it has settled", async () => {
    const failed = (charged) => ok(finishedRun("r", { status: "failed", credits: { charged } }));
    const { query, api } = await gatewayFor({ "/runs/r": inTurn(failed(null), failed(0.1)) });
    expect((await query(RUN)).data.run.credits.charged).toBeNull();
    expect(await query(RUN)).toEqual(CHARGED);
    expect(api.called()).toEqual(["/runs/r", "/runs/r"]);
  });

  test("by id alone, a Run is served for an hour from its read, however often it is used", async () => {
    const { query, api } = await withArchivedRun();
    for (const wait of [59 * MINUTE, 2 * MINUTE]) {
      jumpAhead(wait);
      expect(await query(RUN)).toEqual(CHARGED);
    }
    expect(api.called()).toEqual(["/usage", "/runs/r"]);
  });

  test("CACHE_MAX_MB=0 keeps nothing", async () => {
    const { query, api } = await withArchivedRun({ CACHE_MAX_MB: "0" });
    await query(RUN);
    expect(api.called()).toEqual(["/runs/r"]);
  });

  test("CACHE_MAX_MB counts the bytes that were never decoded", async () => {
    const params = largeParams();
    const routes = { "/usage": ok(usage()), "*": (call) => ok(finishedRun(call.id, { params }))(call) };
    const { query, api } = await gatewayFor(routes, { CACHE_MAX_MB: "8" });
    for (const id of ["a", "b", "c", "c", "a"]) await query(`{ run(id: "${id}") { params { solverCode } } }`);
    expect(api.called()).toEqual(["/runs/a", "/runs/b", "/runs/c", "/usage", "/runs/a"]);
  });
});

describe("the call budget", () => {
  test("once spent, reads fail at once, other keys go on, and one read a minute checks", async () => {
    const spent = rateLimit(0, (6 * HOUR) / 1000);
    const { query, as, api } = await gatewayFor({
      "/usage": ok(usage(), spent),
      "*": ok(activeRun("r"), spent),
    });
    expect((await query(USAGE)).errors).toBeUndefined();
    const retryAt = new Date(spent["x-ratelimit-reset"] * 1000).toISOString();
    expect((await query(USAGE)).errors[0].extensions).toEqual({
      code: "RATE_LIMITED",
      retryable: true,
      retryAt,
    });
    expect((await as("sair_other").query(USAGE)).errors).toBeUndefined();
    expect(api.calls.splice(0).map(({ key }) => key)).toEqual([KEY, "sair_other"]);

    jumpAhead(MINUTE + 1000);
    expect(codesOf(await query(MANY, { ids: ids(3) }))).toEqual(["RATE_LIMITED", "RATE_LIMITED"]);
    expect(api.calls.splice(0)).toHaveLength(1);

    jumpAhead(MINUTE + 1000);
    api.routes["/usage"] = ok(usage());
    for (const _ of [1, 2]) expect((await query(USAGE)).errors).toBeUndefined();
  });

  test("Retry-After holds the key's reads until it has passed", async () => {
    const { query, api } = await gatewayFor({
      "/usage": inTurn(refuse(429, "SLOW", "No.", { "retry-after": "50" }), ok(usage())),
    });
    for (const _ of [1, 2]) expect(codesOf(await query(USAGE))).toEqual(["RATE_LIMITED"]);
    expect(api.calls).toHaveLength(1);
    jumpAhead(51_000);
    expect((await query(USAGE)).errors).toBeUndefined();
  });

  test.each([
    { "x-ratelimit-remaining": "", "x-ratelimit-reset": `${Math.ceil(Date.now() / 1000) + 600}` },
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "60" },
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": `${Date.now()}000000` },
  ])("headers that make no sense hold nothing up (%#)", async (headers) => {
    const { query } = await gatewayFor({ "/usage": ok(usage(), headers) });
    for (const _ of [1, 2]) expect(await query(USAGE)).toEqual({ data: { usage: { id: "usage" } } });
  });
});

describe("the queue", () => {
  test("holds a key to 32 reads in flight, and delays no other key", async () => {
    const { query, as, api } = await gatewayFor({ "/usage": ok(usage()), "*": hang });
    const backlog = query(MANY, { ids: ids(40) });
    await expect.poll(() => api.calls).toHaveLength(32);
    expect((await as("sair_other").query(USAGE)).errors).toBeUndefined();
    await quiet(api);
    expect(api.calls.filter(({ key }) => key === KEY)).toHaveLength(32);

    api.routes["*"] = (call) => ok(activeRun(call.id))(call);
    api.calls.slice(0, 32).forEach(api.routes["*"]);
    expect((await backlog).data.runsByIds.map(({ id }) => id)).toEqual(ids(40));
  });

  test("a read that a scan has queued moves to the front when a small query asks for it", async () => {
    const { query, api } = await gatewayFor({ "*": hang });
    const answer = (call) => ok(activeRun(call.id))(call);
    const scan = query(MANY, { ids: ids(100) });
    await expect.poll(() => api.calls).toHaveLength(32);
    const small = query('{ run(id: "r90") { id } }');
    await quiet(api);
    answer(api.calls[0]);
    await expect.poll(() => api.called().slice(32)).toEqual(["/runs/r90"]);
    answer(api.calls[32]);
    expect(await small).toEqual({ data: { run: { id: "r90" } } });

    api.routes["*"] = answer;
    api.calls.filter(({ response }) => !response.headersSent).forEach(answer);
    expect([codesOf(await scan), api.calls.length]).toEqual([[], 100]);
  });

  test("such a read may also use the calls that are reserved for small queries", async () => {
    const { query, api } = await gatewayFor({
      "*": (call) => ok(activeRun(call.id), rateLimit(10, 20))(call),
    });
    await query(RUN);
    const leaving = new AbortController();
    query(MANY, { ids: ids(9) }, { signal: leaving.signal }).catch(() => {});
    await expect.poll(() => api.calls).toHaveLength(3);
    expect(await query('{ run(id: "r8") { id } }')).toEqual({ data: { run: { id: "r8" } } });
    expect(api.called().slice(3)).toEqual(["/runs/r8"]);
    leaving.abort();
  });

  test("100 Runs that each take a quarter of the deadline all arrive", async () => {
    const slow = (call) => setTimeout(() => ok(activeRun(call.id))(call), 300);
    const { query, api } = await gatewayFor({ "*": slow }, { UPSTREAM_TIMEOUT_MS: "1200" });
    expect(await query(MANY, { ids: ids(100) })).toEqual({
      data: { runsByIds: ids(100).map((id) => ({ id })) },
    });
    expect(api.calls).toHaveLength(100);
  });

  test("queued reads fail, unsent, once the key has had no answer for a whole deadline", async () => {
    const { query, api } = await gatewayFor({ "*": hang }, { UPSTREAM_TIMEOUT_MS: "500" });
    expect(codesOf(await query(MANY, { ids: ids(100) }))).toEqual(Array(100).fill("UPSTREAM_TIMEOUT"));
    expect(api.calls).toHaveLength(32);
  });
});
