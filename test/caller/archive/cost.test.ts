import { describe, expect, test } from "vitest";
import { callLimit, fakeAccount, runOf, runsOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, jumpAhead, quiet } from "../../support/clock.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { askCounting } from "../../support/trips.ts";
import { archiveOf, COUNT, COVERAGE, campaign } from "./archived.ts";

const ARCHIVE = "{ archive { runsRead runsTotal callsToComplete isComplete } }";

async function askUntilAnswered({ query }, text, afterEach = () => {}) {
  for (let asks = 1; asks <= 12; asks++) {
    const { data, errors } = await query(text);
    if (!errors) return { data, asks };
    expect(new Set(codesOf({ errors }))).toEqual(new Set(["LIMIT_EXCEEDED"]));
    afterEach();
  }
  throw new Error("It never answered.");
}

describe("calls / trips", () => {
  test("coverage reads each Run once and half of the results, and from then on only what is new", async () => {
    const account = fakeAccount(campaign(300));
    const gateway = await gatewayFor({ "*": account.reply });
    const { data } = await askUntilAnswered(gateway, COVERAGE);
    expect(gateway.api.called().filter((route) => route.startsWith("/runs/"))).toHaveLength(450);
    expect(await askCounting(gateway, account.reply, COVERAGE)).toEqual({ data, cost: "1 / 1" });
    account.runs.unshift(...["a", "b", "c"].map((id) => runOf(id, "+-")));
    expect((await askCounting(gateway, account.reply, COVERAGE)).cost).toBe("7 / 3");
  });

  test("an active Run and its results are read beside the first page", async () => {
    const account = fakeAccount([runOf("live", "+-.."), runOf("queued", ".."), ...campaign(30)]);
    const gateway = await gatewayFor({ "*": account.reply });
    await gateway.query(COVERAGE);
    expect((await askCounting(gateway, account.reply, COVERAGE)).cost).toBe("4 / 1");
  });

  test("with a complete archive every question takes one call, also after a restart", async () => {
    const { ask, sync, restart, readTwice } = await archiveOf(campaign(300));
    await sync();
    const { solverId } = (await ask("{ solvers { solvers { solverId } } }")).data.solvers.solvers[0];
    const questions = [
      "{ solvers(runs: null) { solvers { credits summary { accepted } score { accepted } } } }",
      `{ solvers(runs: null) { solvers { comparedWith(solverId: "${solverId}") { change before { errorSnippet } } } } }`,
      "{ results(where: { accepted: false }, first: 600) { nodes { errorSnippet record problem { lhsText position } } } }",
      "{ results(orderBy: SLOWEST) { totalCount nodes { run { id params { solverName } } } } }",
      "{ solvers(runs: null) { runCount } results { totalCount } archive { runsRead } }",
      ARCHIVE,
    ];
    for (const text of questions) {
      const before = await ask(text);
      await restart();
      expect([before.calls, await ask(text)], text).toEqual([["/runs"], before]);
    }
    const unsolved = '{ problems(setId: "hard2", solved: false) { nodes { isSolved results { outcome } } } }';
    expect((await ask(unsolved)).calls.sort()).toEqual(["/problem-sets/hard2", "/runs"]);
    expect([(await ask(unsolved)).calls, readTwice()]).toEqual([["/runs"], []]);
  });

  test("unsolved problems read the set and the history side by side", async () => {
    const account = fakeAccount(campaign(4));
    const gateway = await gatewayFor({ "*": account.reply });
    await gateway.query("{ results { totalCount } }");
    for (const text of [
      '{ problems(setId: "hard1", solved: false) { totalCount } }',
      '{ problems(setId: "hard2") { nodes { isSolved } } }',
      '{ problems(setId: "hard3") { nodes { results { outcome } } } }',
      '{ results(where: { setId: "normal" }) { totalCount } }',
    ])
      expect((await askCounting(gateway, account.reply, text)).cost, text).toBe("2 / 1");
  });

  test.each([
    ['problemId: "p10"', ["r1"]],
    ["outcomes: [ERROR]", ["r1", "r3"]],
    ['since: "2026-08-30 23:00"', ["r0", "r1"]],
  ])("results where %s reads only the results that can match", async (where, ids) => {
    const { calls } = await (await archiveOf(campaign(4))).ask(
      `{ results(where: { ${where} }) { totalCount } }`,
    );
    expect(calls.filter((route) => route.endsWith("/results")).sort()).toEqual(
      ids.map((id) => `/runs/${id}/results`),
    );
  });
});

describe("a long first read", () => {
  const RESULTS =
    "{ solvers(runs: null) { solvers { runs { results { nodes { accepted errorSnippet } } } } } }";

  test("stops at 250 calls with the archive's figures, and reads nothing twice", async () => {
    const archive = await archiveOf(campaign(220));
    const { data, errors } = await archive.query(RESULTS);
    expect([data, archive.api.calls.length <= 250]).toEqual([{ solvers: null }, true]);
    const figures = (await archive.ask(ARCHIVE)).data.archive;
    expect([figures.runsTotal, errors[0].extensions.archive]).toEqual([220, figures]);
    expect(errors[0].message).toContain(`${figures.runsRead} of 220 Runs`);
    expect([(await askUntilAnswered(archive, RESULTS)).asks, archive.readTwice()]).toEqual([1, []]);
  });

  test("on a daily budget spends at most half of what is left, and gets there", async () => {
    const limit = callLimit(360, 24 * HOUR);
    const archive = await archiveOf(campaign(220), { limit });
    let left = 360;
    const { asks } = await askUntilAnswered(archive, RESULTS, () => {
      const spent = archive.api.calls.length - (360 - left);
      expect(spent).toBeLessThanOrEqual(left / 2);
      left -= spent;
      if (left > 100) return;
      jumpAhead(24 * HOUR);
      [archive.api.calls.length, left] = [0, 360];
    });
    expect([asks, archive.readTwice()]).toEqual([4, []]);
  });

  test("ends although the results' text is far more than memory holds", async () => {
    const runs = runsOf(120, "+-".repeat(50));
    for (const { results } of runs) for (const row of results) row.errorSnippet = "x".repeat(1_500);
    const archive = await archiveOf(runs, { settings: { CACHE_MAX_MB: "4", CACHE_DIR: "" } });
    await askUntilAnswered(archive, COVERAGE);
    expect([(await archive.ask(COVERAGE)).calls, archive.readTwice()]).toEqual([["/runs"], []]);
    const { data, calls } = await archive.ask("{ results(first: 2) { nodes { errorSnippet } } }");
    expect([data.results.nodes[1].errorSnippet.length, calls]).toEqual([
      1_500,
      ["/runs", "/runs/run-0/results"],
    ]);
  });

  test("is all on disk after a restart, however fast it went", async () => {
    const archive = await archiveOf(runsOf(500, "+-".repeat(10)));
    await askUntilAnswered(archive, COVERAGE);
    await archive.restart();
    expect((await archive.ask(COVERAGE)).calls.sort()).toEqual(["/problem-sets/hard2", "/runs"]);
  });
});

describe("syncArchive", () => {
  test("costs no more than `archive` said, and reports its way to the end", async () => {
    const archive = await archiveOf([runOf("live", "+."), ...campaign(130)]);
    await archive.ask("{ solvers { runCount } }");
    const { data, calls } = await archive.ask(ARCHIVE);
    expect([data.archive, calls.length]).toMatchObject([
      { runsRead: 1, runsTotal: 131, isComplete: false },
      2,
    ]);
    const before = archive.api.calls.length;
    const events = await archive.sync();
    const spent = archive.api.calls.length - before;
    expect([spent <= data.archive.callsToComplete, spent > 0.9 * data.archive.callsToComplete]).toEqual([
      true,
      true,
    ]);
    expect(events.pop()).toEqual({ runsRead: 131, runsTotal: 131, callsToComplete: 0, isComplete: true });
    expect(events.filter(({ isComplete }) => isComplete)).toEqual([]);
    expect(new Set(events.map(({ runsRead }) => runsRead)).size).toBeGreaterThan(2);
    expect(archive.readTwice()).toEqual(["/runs/live"]);
  });

  test("waits for the reset rather than spend the last fifth", async () => {
    const archive = await archiveOf(campaign(60), { limit: callLimit(100, 24 * HOUR) });
    const stream = archive.subscribe("subscription { syncArchive { runsRead isComplete } }");
    await expect.poll(() => archive.api.calls.length).toBeGreaterThanOrEqual(78);
    await quiet(archive.api, 400);
    expect([archive.api.calls.length <= 80, stream.state]).toEqual([true, "open"]);
    jumpAhead(25 * HOUR);
    expect((await stream.ended).at(-1).data.syncArchive).toEqual({ runsRead: 60, isComplete: true });
    expect(archive.readTwice()).toEqual([]);
  });
});

describe("an answer's size goes by the real counts", () => {
  const coverages = (count) =>
    `{ solvers(runs: 1000) { solvers { ${Array.from({ length: count }, (_, n) => `a${n}: coverage(setId: "hard2") { accepted }`)} } } }`;

  test("three coverages of two Runs are answered", async () => {
    const { data } = await (await archiveOf(campaign(2))).ask(coverages(3));
    expect(data.solvers.solvers[0].a2.accepted).toHaveLength(10);
  });

  test.each([
    ["100 coverages of 40 solvers", coverages(100)],
    ["the solvers of 40 Runs", "{ solvers { solvers { runs { params { solverCode } } } } }"],
    ["a solver for each of 40 results", "{ results { nodes { run { params { solverCode } } } } }"],
  ])("%s are refused", async (_, text) => {
    const { query } = await archiveOf(
      Array.from({ length: 40 }, (_, n) => runOf(`r${n}`, "+", { solver: `${n}` })),
    );
    const { data, errors } = await query(text);
    expect([Object.values(data), errors[0].extensions.code]).toEqual([[null], "LIMIT_EXCEEDED"]);
    expect(errors[0].message).toContain("16 MB");
  });
});

test("memory that is full gives up the least recently used key's archive, whole", async () => {
  const { as, api } = await gatewayFor({ "*": fakeAccount(campaign(200)).reply }, { CACHE_MAX_MB: "1" });
  const callsOf = async (key) => {
    api.calls.length = 0;
    await as(key).query(COUNT);
    return api.calls.length;
  };
  const calls = [];
  for (const key of ["a", "a", "b", "b", "a"]) calls.push(await callsOf(`sair_${key}`));
  expect(calls).toEqual([208, 1, 208, 1, 208]);
});
