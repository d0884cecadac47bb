import { describe, expect, test } from "vitest";
import { fakeAccount, runOf } from "../support/account.ts";
import { codesOf } from "../support/client.ts";
import { gatewayFor } from "../support/gateway.ts";

const SCORE = "score { problems accepted failed errored unknown attempts acceptanceRate }";
const COVERAGE = "coverage { pending accepted failed errored unknown }";
const NOTHING = { pending: [], accepted: [], failed: [], errored: [], unknown: [] };

async function ask(runs, text) {
  const { query, api } = await gatewayFor({ "*": fakeAccount(runs).reply });
  return { ...(await query(text)), api, query };
}

const solversOf = async (runs, fields) =>
  (await ask(runs, `{ solvers { solvers { ${fields} } } }`)).data.solvers.solvers;
const newestFirst = (...marks) => marks.map((one, index) => runOf(`r${index}`, one));

describe("the result that counts", () => {
  test.each([
    ["an outage doesn't undo an acceptance", ["!!", "++"], { accepted: ["p0", "p1"] }],
    ["nor a rejection", ["!!", "-+"], { accepted: ["p1"], failed: ["p0"] }],
    ["a newer word of the judge's does", ["-+", "+-"], { accepted: ["p1"], failed: ["p0"] }],
    ["with no word of the judge's, the newest counts", ["!_", "_!"], { errored: ["p0"], failed: ["p1"] }],
    ["an unparsed answer has failed", ["~!+"], { failed: ["p0"], errored: ["p1"], accepted: ["p2"] }],
    ["so has a problem that a Marathon left", ["+__"], { accepted: ["p0"], failed: ["p1", "p2"] }],
    ["a problem in an active Run is pending", ["-.", "++"], { failed: ["p0"], pending: ["p1"] }],
    ["a result in doubt is unknown", ["?¿"], { unknown: ["p0", "p1"] }],
  ])("%s", async (_, marks, expected) => {
    expect(await solversOf(newestFirst(...marks), COVERAGE)).toEqual([
      { coverage: { ...NOTHING, ...expected } },
    ]);
  });

  test("gives the score, in which reruns are attempts", async () => {
    const [{ score }] = await solversOf(newestFirst("!!", "++-!"), SCORE);
    expect(score).toEqual({
      problems: 4,
      accepted: 2,
      failed: 1,
      errored: 1,
      unknown: 0,
      attempts: 6,
      acceptanceRate: 0.5,
    });
  });

  test("is unknown for a result that the API left out, and never untried", async () => {
    const { run, results } = runOf("r", "++-");
    const [solver] = await solversOf([{ run, results: results.slice(0, 1) }], `${COVERAGE} ${SCORE}`);
    expect([solver.coverage.unknown, solver.score]).toMatchObject([
      ["p0", "p1", "p2"],
      { unknown: 3, attempts: 3 },
    ]);
  });

  test("on one set leaves out other problems, and doesn't read their results", async () => {
    const runs = [runOf("outside", "+-", { from: 300 }), runOf("across", "+-+", { from: 198 })];
    const { data, api } = await ask(
      runs,
      '{ solvers { solvers { score(setId: "hard2") { problems accepted attempts } } } }',
    );
    expect(data.solvers.solvers[0].score).toEqual({ problems: 2, accepted: 1, attempts: 2 });
    expect(api.called()).not.toContain("/runs/outside/results");
  });
});

describe("outcomes", () => {
  const outcomesOf = async (entry) => {
    const { data } = await ask([entry], '{ run(id: "r") { results { nodes { outcome judgeStatus } } } }');
    return data.run.results.nodes.map(({ outcome, judgeStatus }) => `${outcome} ${judgeStatus}`);
  };

  test.each([
    [
      "+-~!_",
      [
        "ACCEPTED accepted",
        "REJECTED incorrect",
        "REJECTED unparsed",
        "ERROR null",
        "NOT_ATTEMPTED not_attempted",
      ],
    ],
    ["??!", ["ACCEPTED null", "ACCEPTED null", "ERROR null"]],
    // The judge may have failed after the claim, and the other answer may have been unparsed.
    ["¿!", ["null null", "null null"]],
  ])("of %s", async (marks, expected) => {
    expect(await outcomesOf(runOf("r", marks))).toEqual(expected);
  });

  test("rows with a claim are errors in a Run that has only errors", async () => {
    const entry = runOf("r", "¿¿", { summary: { accepted: 0, errors: 2 } });
    expect(await outcomesOf(entry)).toEqual(["ERROR null", "ERROR null"]);
  });

  test("a row with a rejecting word is not accepted by counting", async () => {
    const entry = runOf("r", "?-", { summary: { accepted: 2, rejected: 0 } });
    expect(await outcomesOf(entry)).toEqual(["null null", "null null"]);
  });
});

test("a solver is its bytes, its track and its set of models", async () => {
  const using = (id, allowedModels, track = "solo") => runOf(id, "+", { track, params: { allowedModels } });
  const runs = [
    using("a", ["a"]),
    using("b", ["b"]),
    using("m", ["a"], "marathon"),
    using("ba", ["b", "a"]),
    using("ab", ["a", "b"]),
  ];
  const solvers = await solversOf(runs, "solverId sha256 track allowedModels runs { id solverId }");
  expect(
    solvers.map(({ track, allowedModels, runs }) => `${track} ${allowedModels}: ${runs.map(({ id }) => id)}`),
  ).toEqual(["SOLO a: a", "SOLO b: b", "MARATHON a: m", "SOLO a,b: ba,ab"]);
  expect(["solverId", "sha256"].map((name) => new Set(solvers.map((solver) => solver[name])).size)).toEqual([
    4, 1,
  ]);
  expect(solvers.filter(({ solverId, runs }) => runs.some((run) => run.solverId !== solverId))).toEqual([]);
  expect((await solversOf(runs.slice(-1), "solverId"))[0].solverId).toBe(solvers[3].solverId);
});

describe("comparisons", () => {
  test("an error is neither broken nor fixed", async () => {
    const { data } = await ask(
      newestFirst("!-_!", "+++-"),
      `{
      later: run(id: "r0") { comparedWith(runId: "r1") { change } }
      earlier: run(id: "r1") { comparedWith(runId: "r0") { change } } }`,
    );
    expect(Object.values(data).map(({ comparedWith }) => comparedWith.map(({ change }) => change))).toEqual([
      ["ERRORED", "BROKEN", "BROKEN", "UNCHANGED"],
      ["RECOVERED", "FIXED", "FIXED", "UNCHANGED"],
    ]);
  });

  const runs = () => [
    runOf("outage", "!!", { solver: "v2" }),
    runOf("new", "+-!+", { solver: "v2" }),
    runOf("old", "+++", { solver: "v1" }),
  ];
  const COMPARE = (fields) => `query ($id: ID!, $other: ID!) {
    solvers { solver(solverId: $id) { comparedWith(solverId: $other) { problemId change ${fields} } } } }`;

  test("of two solvers go by the results that count, and read whole results only to show them", async () => {
    const { data, query, api } = await ask(runs(), "{ solvers { solvers { solverId } } }");
    const [id, other] = data.solvers.solvers.map(({ solverId }) => ` ${solverId.toUpperCase()} `);
    const changes = async (fields) =>
      (await query(COMPARE(fields), { id, other })).data.solvers.solver.comparedWith;
    expect((await changes("")).map(({ problemId, change }) => `${problemId} ${change}`)).toEqual([
      "p0 UNCHANGED",
      "p1 BROKEN",
      "p2 ERRORED",
    ]);
    expect(api.called().filter((route) => route.endsWith("/results"))).toEqual(["/runs/new/results"]);
    expect(
      (await changes("before { verdict run { id } } after { judgeStatus run { id } }"))[1],
    ).toMatchObject({
      before: { verdict: "TRUE", run: { id: "old" } },
      after: { judgeStatus: "incorrect", run: { id: "new" } },
    });
    expect(codesOf(await query(COMPARE(""), { id, other: "none" }))).toEqual(["NOT_FOUND"]);
  });

  test("and scores are errors while there are older Runs", async () => {
    const answer = await ask(
      runs(),
      '{ solvers(runs: 1) { solvers { score { accepted } comparedWith(solverId: "x") { change } } } }',
    );
    expect(answer.errors.map(({ message }) => message.includes("`runs: null`"))).toEqual([true, true]);
  });
});
