import { describe, expect, test } from "vitest";
import { Cache } from "../../../src/caller/archive/cache.ts";
import { fakeAccount, runOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, jumpAhead, MINUTE, quiet } from "../../support/clock.ts";
import { activeRun, finishedRun, largeParams } from "../../support/fixtures.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { hang, inTurn, ok, page, refuse } from "../../support/scripted-api.ts";
import { askCounting } from "../../support/trips.ts";

const history = (count) => Array.from({ length: count }, (_, index) => runOf(`r${index}`, "++-!"));
const RESULTS = "results { edges { node { accepted } } }";
const PAGE = (fields = "status") =>
  `query ($after: String) { runs(first: 25, after: $after) { edges { node { ${fields} } } pageInfo { endCursor } } }`;

async function counted(entries) {
  const gateway = await gatewayFor();
  const ask = (text, variables?) => askCounting(gateway, fakeAccount(entries).reply, text, variables);
  return { ...gateway, ask, cost: async (text) => (await ask(text)).cost };
}

describe("calls / trips", () => {
  test.each([
    ["a Run with its results", `{ run(id: "r0") { ${RESULTS} } }`, "2 / 1"],
    ["25 Runs of history", PAGE(), "26 / 2"],
    ["those with their results", PAGE(RESULTS), "51 / 3"],
    ["their failures", PAGE("unsolvedProblemIds params { solverCode problems { lhsText } }"), "51 / 3"],
    ["a comparison", '{ run(id: "r0") { comparedWith(runId: "r1") { change } } }', "4 / 1"],
    ["a problem set", '{ problems(setId: "hard2") { totalCount } }', "1 / 1"],
  ])("%s, and then the same for one call and one trip", async (_, text, firstCost) => {
    const { cost } = await counted(history(30));
    expect([await cost(text), await cost(text)]).toEqual([firstCost, "1 / 1"]);
  });

  test("all 150, page by page, a second time and a day later", async () => {
    const { ask } = await counted(history(150));
    async function costs(after = null) {
      const { data, cost } = await ask(PAGE(), { after });
      const { endCursor } = data.runs.pageInfo;
      return [cost, ...(endCursor ? await costs(endCursor) : [])];
    }
    expect(await costs()).toEqual(Array(6).fill("26 / 2"));
    jumpAhead(24 * HOUR);
    expect(await costs()).toEqual(Array(6).fill("1 / 1"));
  });

  test("any private read of the operation shows that the key works, and a problem set doesn't", async () => {
    const { cost, api } = await counted([runOf("live", "+."), ...history(2)]);
    await cost('{ run(id: "r0") { status } }');
    for (const [beside, calls] of [
      ['live: run(id: "live") { status }', ["/runs/live"]],
      ["runs { edges { runId } }", ["/runs"]],
      [`again: run(id: "r0") { ${RESULTS} }`, ["/runs/r0/results"]],
      ['problems(setId: "hard1") { totalCount }', ["/problem-sets/hard1", "/usage"]],
    ]) {
      await cost(`{ run(id: "r0") { status } ${beside} }`);
      expect(api.called().sort()).toEqual(calls);
    }
  });

  test("being listed starts a Run's hour again, and a problem set has an hour too", async () => {
    const { cost, api } = await counted(history(1));
    const text = '{ run(id: "r0") { status } problems(setId: "hard2") { totalCount } }';
    await cost(text);
    jumpAhead(50 * MINUTE);
    await cost("{ runs { edges { runId } } }");
    jumpAhead(50 * MINUTE);
    await cost(text);
    expect(api.called().sort()).toEqual(["/problem-sets/hard2", "/usage"]);
  });
});

test("a revoked key gets none of what it has kept", async () => {
  const { query, api } = await gatewayFor({ "*": fakeAccount(history(1)).reply });
  const text = `{ run(id: "r0") { ${RESULTS} } problems(setId: "hard2") { totalCount } solvers { runCount } }`;
  expect((await query(text)).errors).toBeUndefined();
  api.routes["*"] = refuse(403, "REVOKED");
  expect((await query(text)).data).toEqual({ run: null, problems: null, solvers: null });
});

describe("a finished Run's results", () => {
  const { run, results: rows } = runOf("r", "+++++++++");
  const COUNT = '{ run(id: "r") { results { edges { node { verdict } } } } }';
  const verdictsIn = ({ data }) =>
    (data.run ?? data.runUpdated).results.edges.map(({ node }) => node.verdict);

  test("are read again if they were short, and kept once whole", async () => {
    const routes = {
      "/runs/r/results": inTurn(page(rows.slice(0, 8)), page(rows)),
      "*": fakeAccount([{ run, results: rows }]).reply,
    };
    const { query, api } = await gatewayFor(routes);
    for (const _ of [1, 2]) expect(verdictsIn(await query(COUNT))).toHaveLength(9);
    expect(api.callsTo("/runs/r/results")).toHaveLength(2);
  });

  test("that stay short are served as they are, and read again once a day", async () => {
    const { query, api } = await gatewayFor({
      "*": fakeAccount([{ run, results: [rows[0], ...rows.slice(0, 8)] }]).reply,
    });
    for (const _ of [1, 2]) expect(verdictsIn(await query(COUNT))).toHaveLength(9);
    expect(api.callsTo("/runs/r/results")).toHaveLength(2);
    jumpAhead(25 * HOUR);
    for (const _ of [1, 2]) expect(verdictsIn(await query(COUNT))).toHaveLength(9);
    expect(api.callsTo("/runs/r/results")).toHaveLength(3);
  });

  test("are read again if they were asked for before it finished, however many rows they had", async () => {
    const placeholder = { problemId: rows[8].problemId };
    const { query } = await gatewayFor({
      "/runs/r": (call) => ok({ ...run, finishedAt: new Date().toISOString() })(call),
      "/runs/r/results": inTurn(page([...rows.slice(0, 8), placeholder]), page(rows)),
    });
    expect(verdictsIn(await query(COUNT))).toEqual(Array(9).fill("TRUE"));
  });

  test("never come from a slow read that another tab began while it was active", async () => {
    const { subscribe, api } = await gatewayFor({
      "/runs/r": ok(runOf("r", "++++++++.").run),
      "/runs/r/results": hang,
    });
    const watch = () =>
      subscribe('subscription { runUpdated(id: "r") { status results { edges { node { verdict } } } } }');
    const first = watch();
    await expect.poll(() => api.callsTo("/runs/r/results")).toHaveLength(1);
    api.routes["/runs/r"] = ok(run);
    api.routes["/runs/r/results"] = page(rows);
    const second = watch();
    await quiet(api);
    page(rows.slice(0, 8))(api.callsTo("/runs/r/results")[0]);
    for (const { ended } of [first, second]) expect(verdictsIn((await ended).at(-1))).toHaveLength(9);
  });
});

test("events read results only when they can have changed, and a Run's parts never again", async () => {
  let [marks, llmCalls] = ["+..", 0];
  const entry = () => runOf("r", marks, { usage: { llmCalls: llmCalls++ } });
  const { subscribe, api } = await gatewayFor(
    { "*": fakeAccount([entry]).reply },
    { POLL_INTERVAL_MS: "20" },
  );
  const stream = subscribe(
    `subscription { runUpdated(id: "r") { params { solverCode problems { position } } ${RESULTS} } }`,
  );
  await expect.poll(() => stream.events.length).toBeGreaterThan(5);
  expect(api.callsTo("/runs/r/results")).toHaveLength(1);
  marks = "++-";
  const events = await stream.ended;
  expect(events.at(-1).data.runUpdated.results.edges).toHaveLength(3);
  expect(api.callsTo("/runs/r/results")).toHaveLength(2);
  expect(api.callsTo("/runs/r").length).toBeLessThanOrEqual(events.length + 2);
});

describe("CACHE_MAX_MB", () => {
  const params = largeParams();

  test("at 0, an event reads its Run's solver again, and a failure of that read is the event's error", async () => {
    const changed = (llmCalls) => ok(activeRun("r", { params, usage: { llmCalls } }));
    const replies = [changed(1), changed(2), changed(2), changed(3), refuse(500, "OOPS"), hang];
    const settings = { CACHE_MAX_MB: "0", POLL_INTERVAL_MS: "300" };
    const { subscribe } = await gatewayFor({ "/runs/r": inTurn(...replies) }, settings);
    const stream = subscribe('subscription { runUpdated(id: "r") { params { solverCode } } }');
    await expect.poll(() => stream.events.length).toBe(3);
    expect(stream.events.map(({ data }) => data?.runUpdated.params.solverCode.length)).toEqual([
      params.solverCode.length,
      params.solverCode.length,
      undefined,
    ]);
    expect(codesOf(stream.events[2])).toEqual(["UPSTREAM_UNAVAILABLE"]);
  });

  test("solvers and problems go first, so another key's large reads push out no summary and no results", async () => {
    const large = (call) => ok(finishedRun(call.id, { params }))(call);
    const small = fakeAccount(history(25)).reply;
    const { query, as, api } = await gatewayFor(
      { "*": (call) => (call.key === "sair_other" ? large : small)(call) },
      { CACHE_MAX_MB: "1" },
    );
    await query(PAGE(RESULTS));
    const ids = Array.from({ length: 120 }, (_, index) => `large${index}`);
    await as("sair_other").query("query ($ids: [ID!]!) { runsByIds(ids: $ids) { status } }", {
      ids: ids.slice(0, 60),
    });
    api.calls.length = 0;
    expect(codesOf(await query(PAGE(RESULTS)))).toEqual([]);
    expect(api.called()).toEqual(["/runs"]);
  });

  test("a key that fills a part of it pushes out its own", () => {
    const memory = new Cache(400_000);
    const results = { rows: ["x".repeat(5_000)], stage: "" };
    memory.of("me").set("rows", "r", results);
    for (let index = 0; index < 100; index++) memory.of("you").set("rows", `${index}`, results);
    const kept = [
      memory.of("me").get("rows", "r"),
      memory.of("you").get("rows", "99"),
      memory.of("you").get("rows", "0"),
    ];
    expect(kept).toEqual([results, results, undefined]);
  });
});
