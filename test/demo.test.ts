import { expect, test } from "vitest";
import { codesOf } from "./support/client.ts";
import { jumpAhead, MINUTE } from "./support/clock.ts";
import { RUN_FIELDS, USAGE_FIELDS } from "./support/fixtures.ts";
import { demoGateway } from "./support/gateway.ts";

const CREATE = `mutation ($input: CreateRunInput!) {
  createRun(input: $input) { runId run { status credits { held } } usage { credits { available } } } }`;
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
