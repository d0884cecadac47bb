import { expect, test } from "vitest";
import { fakeAccount, PROBLEM_IDS, runOf } from "../support/account.ts";
import { activeRun, finishedRun, solverParams, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok } from "../support/scripted-api.ts";

const PROBLEMS = runOf("all", "+".repeat(200)).run.params.problems;

/** The judge's word for each solver, by the problem's place in the set. */
const JUDGE = {
  first: (place) => (place % 25 === 7 ? "error" : place % 6 === 0 ? "incorrect" : "accepted"),
  second: (place) => (place % 4 === 0 ? "incomplete_proof" : "accepted"),
};
const wordFor = (solver, problemId) => JUDGE[solver](PROBLEM_IDS.indexOf(problemId));

/** An API whose Runs each complete two problems at every `tick`, so that slices overlap. */
function playground() {
  const entries = [];
  const state = { ticks: 0, available: 0.29999999999999716 };
  const create = (call) => {
    const { solverName, solverCode, problemIds } = JSON.parse(call.body);
    const [runId, createdAt] = [`run-${entries.length}`, state.ticks];
    const problems = problemIds.map((id, position) => ({ ...PROBLEMS[PROBLEM_IDS.indexOf(id)], position }));
    const entryWith = (completed) => {
      const rows = problemIds.slice(0, completed).map((problemId) => {
        const status = wordFor(solverCode, problemId);
        return { problemId, verdict: status === "error" ? "error" : "true", judge: { status } };
      });
      const count = (word) => rows.filter(({ judge }) => judge.status === word).length;
      const [accepted, errors] = [count("accepted"), count("error")];
      const run = (completed < problems.length ? activeRun : finishedRun)(runId, {
        params: { solverName, ...solverParams(solverCode), problems },
        progress: { completedProblems: completed, totalProblems: problems.length },
        summary: { accepted, errors, rejected: completed - accepted - errors },
      });
      return { run, results: rows };
    };
    const stages = Array.from({ length: problems.length + 1 }, (_, completed) => entryWith(completed));
    entries.unshift(() => stages[Math.min(2 * (state.ticks - createdAt), problems.length)]);
    ok({ runId })(call);
  };
  const routes = {
    "POST /runs": create,
    "/usage": (call) => ok(usage({ credits: { available: state.available } }))(call),
    "*": fakeAccount(entries).reply,
  };
  return { state, routes };
}

const PLAN = `{
  usage { preflight(problemCount: 1) { maxProblems } }
  solvers(runs: 100) { solvers { name credits summary { accepted }
    coverage(setId: "hard2") { pending accepted failed errored unknown untried } } } }`;
const CREATE = "mutation ($input: CreateRunInput!) { createRun(input: $input) { runId } }";
const COMPARE = `query ($id: ID!, $earlier: ID!) {
  run(id: $id) { comparedWith(runId: $earlier) { problemId change } } }`;

test("a set of 200 is covered in slices, its failures are run again, and the two solvers are compared", async () => {
  const { state, routes } = playground();
  const { query, api } = await gatewayFor(routes);
  const ask = async (text, variables?) => {
    const { data, errors } = await query(text, variables);
    expect(errors).toBeUndefined();
    return data;
  };
  const start = async (solver, problemIds) => {
    const input = { solverName: solver, solverCode: solver, allowedModels: [], problemIds };
    return (await ask(CREATE, { input })).createRun.runId;
  };

  const { problems } = await ask('{ problems(setId: "hard2", first: 200) { edges { node { problemId } } } }');
  let coverage = { untried: problems.edges.map(({ node }) => node.problemId), pending: [] };
  let plansWithPending = 0;
  while (coverage.untried.length + coverage.pending.length > 0 && state.ticks < 100) {
    const plan = await ask(PLAN);
    coverage = plan.solvers.solvers[0]?.coverage ?? coverage;
    if (coverage.pending.length > 0) plansWithPending++;
    const slice = coverage.untried.slice(0, plan.usage.preflight.maxProblems);
    if (slice.length > 0) await start("first", slice);
    state.ticks++;
  }
  const slices = api.callsTo("POST /runs").map(({ body }) => JSON.parse(body).problemIds);
  expect([slices.length, plansWithPending]).toEqual([67, 66]);
  expect(slices.flat()).toEqual(PROBLEM_IDS);
  const judged = (word) => PROBLEM_IDS.filter((id) => wordFor("first", id) === word);
  expect(coverage).toEqual({
    accepted: judged("accepted"),
    failed: judged("incorrect"),
    errored: judged("error"),
    pending: [],
    unknown: [],
    untried: [],
  });
  // A Run is read when it is made, while it is active and once it has finished, however many reports follow.
  expect(Math.max(...slices.map((_, index) => api.callsTo(`/runs/run-${index}`).length))).toBeLessThanOrEqual(
    3,
  );

  const { solvers } = await ask("{ solvers(runs: 100) { solvers { runs { runId unsolvedProblemIds } } } }");
  const flawed = solvers.solvers[0].runs.filter((run) => run.unsolvedProblemIds.length > 0);
  const failures = flawed.flatMap((run) => run.unsolvedProblemIds);
  expect(failures.toSorted()).toEqual([...coverage.failed, ...coverage.errored].sort());
  state.available = 50;
  const id = await start("second", failures);
  state.ticks += failures.length;

  const changes = [];
  for (const { runId } of flawed)
    changes.push(...(await ask(COMPARE, { id, earlier: runId })).run.comparedWith);
  const isFixed = (problemId) => wordFor("second", problemId) === "accepted";
  expect(changes).toEqual(
    failures.map((problemId) => ({
      problemId,
      change: isFixed(problemId)
        ? wordFor("first", problemId) === "error"
          ? "RECOVERED"
          : "FIXED"
        : "UNCHANGED",
    })),
  );
  expect((await ask(PLAN)).solvers.solvers).toMatchObject([
    { name: "second", credits: 0.1, summary: { accepted: failures.filter(isFixed).length } },
    { name: "first", credits: 6.7, summary: { accepted: 200 - failures.length } },
  ]);
}, 60_000);
