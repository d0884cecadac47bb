import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { stateAt } from "../../src/demo/demo-run.ts";
import { startingRuns } from "../../src/demo/history.ts";
import { startDemo } from "../../src/demo/index.ts";
import { codesOf } from "../support/client.ts";
import { HOUR, jumpAhead, MINUTE } from "../support/clock.ts";
import { RUN_FIELDS, USAGE_FIELDS } from "../support/fixtures.ts";
import { demoGateway } from "../support/gateway.ts";

const CREATE = `mutation ($input: CreateRunInput!) {
  createRun(input: $input) { runId run { status credits { held } } usage { credits { available } } } }`;
const SPEND = { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["hard2_false_0001"] };
const tenths = (credits) => Math.round(credits * 10);
const total = (amounts) => amounts.reduce((sum, amount) => sum + tenths(amount), 0);

/** Reads the whole account, and checks its usage against its Runs by the documented rules. */
async function reconciled(query) {
  const { data, errors } = await query(
    `{ usage { ${USAGE_FIELDS} } runs { edges { node { ${RUN_FIELDS} } } } }`,
  );
  expect(errors).toBeUndefined();
  const runs = data.runs.edges.map(({ node }) => node);
  const { credits, quotas } = data.usage;
  const today = runs
    .filter(({ createdAt }) => createdAt >= credits.periodStartedAt)
    .map((run) => run.credits);
  const reserved = total(today.map(({ held, charged }) => (charged === null ? held : 0)));
  const consumed = total(today.map(({ charged }) => charged ?? 0));
  expect(credits).toMatchObject({
    reserved: reserved / 10,
    consumed: consumed / 10,
    accounted: (reserved + consumed) / 10,
    available: (tenths(credits.dailyAllowance) - reserved - consumed) / 10,
  });
  expect(quotas.runsPerUtcDay.used).toBe(today.length);
  for (const { summary, progress } of runs)
    expect(total(Object.values(summary))).toBe(tenths(progress.completedProblems));
  return { runs, credits };
}

/** Keeps a test clear of the daily reset. */
function moveToNoon() {
  jumpAhead(new Date().setUTCHours(36, 0, 0, 0) - Date.now());
}

test("the demo has every status, both tracks, a Run of real size and one that progresses", async () => {
  moveToNoon();
  const { query, as, demo } = await demoGateway();
  const { runs } = await reconciled(query);
  expect(new Set(runs.map(({ status }) => status))).toEqual(
    new Set(["PENDING", "RUNNING", "DONE", "FAILED", "CANCELLED"]),
  );
  expect(new Set(runs.map(({ track }) => track))).toEqual(new Set(["SOLO", "MARATHON"]));
  expect(Math.max(...runs.map((run) => Buffer.byteLength(JSON.stringify(run))))).toBeGreaterThan(550_000);

  jumpAhead(MINUTE / 2);
  const progressIn = (all) => all.find(({ runId }) => runId === demo.liveRunId).progress.completedProblems;
  expect(progressIn((await reconciled(query)).runs)).toBeGreaterThan(progressIn(runs));
  expect(codesOf(await as("sair_real").query("{ usage { id } }"))).toEqual(["UNAUTHENTICATED"]);
});

test("the whole loop: pick, preflight, create, watch, list, read results, reconcile", async () => {
  moveToNoon();
  const { query, subscribe } = await demoGateway();
  const before = (await reconciled(query)).credits;
  const { problems } = (
    await query('{ problems(setId: "normal", first: 2) { edges { node { problemId } } } }')
  ).data;
  const problemIds = problems.edges.map(({ node }) => node.problemId);
  const { preflight } = (await query("{ usage { preflight(problemCount: 2) { fits creditsRequired } } }"))
    .data.usage;
  expect(preflight).toEqual({ fits: true, creditsRequired: 0.2 });

  const input = { solverName: "loop", solverCode: "# ◇\n", allowedModels: ["m"], problemIds };
  const { runId, run, usage } = (await query(CREATE, { input })).data.createRun;
  expect(run).toEqual({ status: "PENDING", credits: { held: 0.2 } });
  expect(tenths(usage.credits.available)).toBe(tenths(before.available) - 2);

  const events = await subscribe("subscription ($runId: ID!) { runUpdated(id: $runId) { status } }", {
    runId,
  }).ended;
  expect(events.at(-1).data.runUpdated.status).toBe("DONE");
  const RESULTS =
    "query ($runId: ID!) { run(id: $runId) { results { edges { node { problem { problemId } } } } } }";
  const { edges } = (await query(RESULTS, { runId })).data.run.results;
  expect(edges.map(({ node }) => node.problem.problemId)).toEqual(problemIds);

  const { runs, credits } = await reconciled(query);
  const [finished] = runs;
  expect(finished).toMatchObject({ runId, params: { solverCode: "# ◇\n", solverSizeBytes: 6 } });
  expect(tenths(finished.credits.charged)).toBe(Math.ceil(Math.round(finished.usage.costUsd * 1e7) / 1000));
  expect(tenths(credits.available)).toBe(tenths(before.available) - tenths(finished.credits.charged));
});

test("the demo refuses a Run that preflight says doesn't fit", async () => {
  const { query, demo } = await demoGateway();
  const input = {
    solverName: "big",
    solverCode: "x".repeat(500_001),
    allowedModels: [],
    problemIds: demo.problemIds,
  };
  expect((await query(CREATE, { input })).errors[0].extensions).toMatchObject({
    code: "BAD_USER_INPUT",
    upstreamStatus: 422,
  });
});

test("the live Run moves five minutes and a day later, and outlasts any watcher", async () => {
  moveToNoon();
  const { query, subscribe, demo } = await demoGateway();
  const WATCH = `subscription { runUpdated(id: "${demo.liveRunId}") { status progress { completedProblems } } }`;
  const seen = [];
  for (const wait of [5 * MINUTE, 24 * HOUR]) {
    jumpAhead(wait);
    const { events, close } = subscribe(WATCH);
    await expect.poll(() => events.length).toBe(1);
    jumpAhead(5_000);
    await expect.poll(() => events.length).toBeGreaterThan(1);
    close();
    seen.push(...events.map(({ data }) => data.runUpdated));
    await reconciled(query);
  }
  expect(new Set(seen.map(({ status }) => status))).toEqual(new Set(["RUNNING"]));
  const counts = seen.map(({ progress }) => progress.completedProblems);
  expect(counts).toEqual(counts.toSorted((a, b) => a - b));

  const [live] = startingRuns(0);
  const after = (watchedMs) => stateAt({ ...live, endless: { watchedMs } }, watchedMs);
  expect(after(1_000 * HOUR)).toMatchObject({ status: "running", progress: { completedProblems: 99 } });
  expect(after(1_000 * HOUR + 1_000).usage).not.toEqual(after(1_000 * HOUR).usage);
});

test("the demo answers the competitor's questions", async () => {
  const { query, demo } = await demoGateway();
  const { data, errors } = await query(`{
    done: run(id: "${demo.finishedRunId}") { unsolvedProblemIds comparedWith(runId: "${demo.earlierRunId}") { change } }
    problems(setId: "hard2", first: 1) { edges { node { problemId lhsText rhsName isCustom } } }
    solvers { solvers { name runs { runId unsolvedProblemIds params { solverName } }
      coverage(setId: "hard2") { accepted failed errored untried } } } }`);
  expect(errors).toBeUndefined();
  expect(new Set(data.done.comparedWith.map(({ change }) => change))).toEqual(
    new Set(["FIXED", "BROKEN", "ERRORED", "RECOVERED", "UNCHANGED"]),
  );
  expect(data.problems.edges[0].node).toEqual({
    problemId: "hard2_false_0001",
    lhsText: expect.stringContaining("◇"),
    rhsName: expect.stringMatching(/^Equation/),
    isCustom: false,
  });
  const { solvers } = data.solvers;
  const runs = solvers.flatMap((solver) => solver.runs);
  expect(solvers.map(({ name }) => name)).toEqual([...new Set(runs.map(({ params }) => params.solverName))]);
  expect(runs.filter((run) => run.unsolvedProblemIds === null).map(({ runId }) => runId)).toEqual([
    "demo_unclear",
  ]);
  const { coverage } = solvers.find(({ name }) => name === "rewrite-search v2");
  expect(Object.values(coverage).map((ids) => ids.length)).not.toContain(0);
});

test("v1 leads v2 by its score, although an outage has spoilt its rate", async () => {
  const { query } = await demoGateway();
  const { data } = await query(`{ solvers { solvers { name summary { acceptanceRate }
    score(setId: "hard2") { accepted problems attempts } } } }`);
  const [v1, v2] = ["v1", "v2"].map((v) =>
    data.solvers.solvers.find(({ name }) => name === `rewrite-search ${v}`),
  );
  expect([v1.score, v2.score]).toEqual([
    { accepted: 20, problems: 25, attempts: 37 },
    { accepted: 19, problems: 25, attempts: 25 },
  ]);
  expect(v1.summary.acceptanceRate).toBeLessThan(v2.summary.acceptanceRate);
});

test("a read-only Playground shows its Runs, and says why it takes no more", async () => {
  const { query } = (await demoGateway()).as("demo-read-only");
  const { data } = await query(
    "{ runs { nodes { isFinished } } usage { availability { blockers { code } } } }",
  );
  expect(new Set(data.runs.nodes.map(({ isFinished }) => isFinished))).toEqual(new Set([true]));
  expect(data.usage.availability.blockers).toEqual([{ code: "PLAYGROUND_READ_ONLY" }]);
  expect((await query(CREATE, { input: SPEND })).errors[0].message).toContain(
    "The Playground takes no new Runs",
  );
});

test("each of the other keys shows its own state, also a day later", async () => {
  moveToNoon();
  const { as } = await demoGateway();
  for (const runCount of [5, 10]) {
    expect(await reconciled(as("demo-empty").query)).toMatchObject({ runs: [], credits: { available: 50 } });
    const spent = await reconciled(as("demo-no-credits").query);
    expect([spent.runs.length, spent.credits.consumed]).toEqual([runCount, 50]);
    const [refused] = (await as("demo-no-credits").query(CREATE, { input: SPEND })).errors;
    expect(refused.message).toMatch(/credit/i);

    const [limited] = (await as("demo-rate-limited").query("{ usage { id } }")).errors;
    expect(limited.extensions.code).toBe("RATE_LIMITED");
    expect(Date.parse(limited.extensions.retryAt)).toBeGreaterThan(Date.now());
    jumpAhead(24 * HOUR);
  }
  expect(codesOf(await as("demo-down").query("{ usage { id } }"))).toEqual(["UPSTREAM_UNAVAILABLE"]);
  expect(codesOf(await as("demo-down").query(CREATE, { input: SPEND }))).toEqual(["OUTCOME_UNKNOWN"]);
});

test("two demos share neither Runs nor call counts, which follow a test's clock", async () => {
  moveToNoon();
  const [first, second] = [await demoGateway(), await demoGateway()];
  const { runId } = (await first.query(CREATE, { input: SPEND })).data.createRun;
  expect((await second.query(`{ run(id: "${runId}") { status } }`)).data).toEqual({ run: null });
  const { apiStatus } = (await second.query("{ apiStatus { callLimit callsRemaining resetsAt } }")).data;
  expect(apiStatus).toMatchObject({ callLimit: 60_000, callsRemaining: 59_999 });
  expect(Date.parse(apiStatus.resetsAt) - Date.now()).toBeLessThanOrEqual(MINUTE);
});

test("stop closes open connections, and may be called twice", async () => {
  const demo = await startDemo();
  const socket = connect(Number(new URL(demo.apiUrl).port), "127.0.0.1");
  socket.write("GET / HTTP/1.1\r\nHost: demo\r\n\r\n");
  await once(socket, "data");
  await Promise.all([once(socket, "close"), demo.stop()]);
  await demo.stop();
  expect(socket.destroyed).toBe(true);
});
