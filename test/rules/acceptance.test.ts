import { describe, expect, test } from "vitest";
import { activeRun, finishedRun, SMALL_POLICY, snapshots } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { inTurn, ok, page } from "../support/scripted-api.ts";

const PROBLEMS = snapshots(4, SMALL_POLICY).map((problem, index) => ({ ...problem, problemId: `p${index}` }));
const QUERY = `query ($first: Int) { run(id: "r") {
  unsolvedProblemIds results(first: $first) { edges { node { accepted } } } } }`;

/** Reads a Run through the gateway. By default it has finished, and has completed one problem for each row. */
async function judged(rows, accepted, { isActive = false, completed = rows.length, first = 10 } = {}) {
  const run = (isActive ? activeRun : finishedRun)("r", {
    params: { problems: PROBLEMS.slice(0, Math.max(rows.length, completed)) },
    progress: { completedProblems: completed, totalProblems: Math.max(rows.length, completed) },
    summary: { accepted, rejected: completed - accepted },
  });
  const { query, api } = await gatewayFor({
    "/runs/r": ok(run),
    "/runs/r/results": page(rows.map((row, index) => ({ problemId: `p${index}`, ...row }))),
  });
  const { data, errors } = await query(QUERY, { first });
  expect(errors).toBeUndefined();
  // A finished Run's results are read once more when some are missing.
  const again = !isActive && new Set(rows.map((row, index) => row.problemId ?? `p${index}`)).size < completed;
  expect(api.called().sort()).toEqual(["/runs/r", ...Array(again ? 2 : 1).fill("/runs/r/results")]);
  return {
    accepted: data.run.results.edges.map(({ node }) => node.accepted),
    unsolved: data.run.unsolvedProblemIds,
  };
}

/** Rows written as "claim/word", where `field` places the word in the record. */
function rowsOf(text, field = (_word) => ({})) {
  return text.split(" ").map((row) => {
    const [verdict, word] = row.split("/");
    return { ...(verdict !== "none" && { verdict }), ...(word && field(word)) };
  });
}

const ACTIVE = { isActive: true };

test.each([
  ["true false error", 2, [true, true, false]],
  ["true false error", 1, [null, null, false]],
  ["true false error", 0, [false, false, false]],
  ["none none none", 2, [null, null, null]],
  ["none proved", 2, [true, true]],
  ["proved true", 1, [null, null]],
  ["true error", 2, [null, null]],
])("counting: %s, with %i accepted", async (text, accepted, expected) => {
  expect((await judged(rowsOf(text), accepted)).accepted).toEqual(expected);
});

test("a claim may be a JSON boolean", async () => {
  const rows = [{ verdict: true }, { verdict: false }, { verdict: "error" }];
  expect(await judged(rows, 2)).toEqual({ accepted: [true, true, false], unsolved: ["p2"] });
});

describe.each([
  ["status", (word) => ({ status: word })],
  ["judge_result", (word) => ({ judge_result: word })],
  ["evaluation.outcome", (word) => ({ evaluation: { outcome: word } })],
])("the judge's word in %s", (_, field) => {
  test.each([
    ["true/ACCEPTED true/INCORRECT none/ERROR", 1, {}, [true, false, false]],
    ["true/accepted true/accepted false/incorrect", 1, {}, [null, null, null]],
    ["true/accepted true/policy_violation", 1, {}, [true, false]],
    ["true/incorrect error/accepted true/incorrect", 1, {}, [null, null, null]],
    ["true/accepted true/incorrect true/policy_violation", 1, { completed: 4 }, [true, false, false]],
    ["true/accepted true/incorrect true/accepted", 1, { ...ACTIVE, completed: 2 }, [true, false, true]],
    ["true/accepted true/incorrect", 2, { ...ACTIVE, completed: 3 }, [true, false]],
    ["true/accepted true/incorrect true/judging", 1, { ...ACTIVE, completed: 2 }, [true, false, null]],
    ["true/incorrect none/error true/accepted", 0, { ...ACTIVE, completed: 2 }, [false, null, true]],
    ["true/accepted true/accepted", 1, { ...ACTIVE, completed: 1 }, [null, null]],
  ])("%s, with %i accepted and %j", async (text, accepted, state, expected) => {
    expect((await judged(rowsOf(text, field), accepted, state)).accepted).toEqual(expected);
  });
});

test.each([
  ["usedModel", [null, null]],
  ["notAccepted", [null, null]],
  ["accepted", [true, false]],
  ["isAccepted", [true, false]],
  ["JUDGE_ACCEPTED", [true, false]],
])("a boolean named %s that is true once", async (name, expected) => {
  for (const claims of ["true/yes false/no", "true/yes true/no"]) {
    const rows = rowsOf(claims, (word) => ({ [name]: word === "yes" }));
    expect((await judged(rows, 1)).accepted).toEqual(expected);
  }
});

test.each(["true", "none"])(
  "submissions that were taken in are not accepted results (claim: %s)",
  async (claim) => {
    const rows = rowsOf(Array(3).fill(`${claim}/accepted`).join(" "), (status) => ({
      submission: { status },
    }));
    expect((await judged(rows, 0, { ...ACTIVE, completed: 0 })).accepted).toEqual([null, null, null]);
  },
);

test("where two fields disagree, only the rows that they agree on are settled", async () => {
  const rows = [
    { verdict: "true", status: "accepted", isAccepted: false },
    { verdict: "true", status: "incorrect", isAccepted: true },
    { verdict: "true", status: "incorrect", isAccepted: false },
  ];
  expect(await judged(rows, 1)).toEqual({ accepted: [null, null, false], unsolved: null });
});

test("a problem with two rows puts the whole Run in doubt", async () => {
  const rows = rowsOf("true true true").map((row, index) => ({ ...row, problemId: `p${index % 2}` }));
  expect(await judged(rows, 3)).toEqual({ accepted: [null, null, null], unsolved: null });
});

test("a page of one is judged by all of the Run's results", async () => {
  const rows = rowsOf("true/incorrect true/accepted error", (status) => ({ status }));
  expect(await judged(rows, 1, { first: 1 })).toEqual({ accepted: [false], unsolved: ["p0", "p2"] });
});

test("a problem that was not reached is unsolved only once the Run has finished", async () => {
  const rows = rowsOf("true error none");
  const accepted = [true, false, null];
  expect(await judged(rows, 1, { completed: 2 })).toEqual({ accepted, unsolved: ["p1", "p2"] });
  expect(await judged(rows, 1, { ...ACTIVE, completed: 2 })).toEqual({ accepted, unsolved: ["p1"] });
});

test("an active Run's pages from before and after its summary are not counted as one moment", async () => {
  const [p0, p1, p2] = rowsOf("true/accepted true/accepted true/incorrect", (status) => ({ status })).map(
    (row, index) => ({ problemId: `p${index}`, ...row }),
  );
  // p0 ends just before the summary and p2 just after, so the first two pages also have two results.
  const run = activeRun("r", {
    params: { problems: PROBLEMS },
    progress: { completedProblems: 2, totalProblems: 4 },
    summary: { accepted: 2 },
  });
  const pages = [page([{ problemId: "p0" }, p1], "2"), page([p2]), page([p0, p1], "2"), page([p2])];
  const { query, api } = await gatewayFor({ "/runs/r": ok(run), "/runs/r/results": inTurn(...pages) });
  const { edges } = (await query(QUERY, { first: 10 })).data.run.results;
  expect(edges.map(({ node }) => node.accepted)).toEqual([true, true, false]);
  expect(api.callsTo("/runs/r/results")).toHaveLength(4);
});
