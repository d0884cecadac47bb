import { expect, test } from "vitest";
import { fakeAccount, runOf } from "../support/account.ts";
import { codesOf } from "../support/client.ts";
import { gatewayFor } from "../support/gateway.ts";

const RESULTS = `query ($where: ResultFilter, $orderBy: ResultOrder, $first: Int, $after: String) {
  results(where: $where, orderBy: $orderBy, first: $first, after: $after) {
    totalCount pageInfo { endCursor } nodes { problemId run { id } } edges { node { problemId } } } }`;
const namesIn = ({ data }) => data.results.nodes.map(({ run, problemId }) => `${run.id} ${problemId}`);

function timed(id, day, marks, times = [], changes = {}) {
  const entry = runOf(id, marks, { createdAt: `2026-08-0${day}T00:00:00Z`, ...changes });
  for (const [index, row] of entry.results.entries()) row.elapsedMs = times[index];
  return entry;
}

async function started() {
  const account = fakeAccount([
    timed("c", 3, "+-.", [5, 9]),
    timed("b", 2, "!+", [null, 9], { solver: "other", from: 199 }),
    timed("a", 1, "¿~+", [7, 20, 9]),
  ]);
  return { account, ...(await gatewayFor({ "*": account.reply })) };
}

test.each([
  [{}, ["c p0", "c p1", "b p199", "b p200", "a p0", "a p1", "a p2"]],
  [{ orderBy: "SLOWEST" }, ["a p1", "c p1", "b p200", "a p2", "a p0", "c p0", "b p199"]],
  [{ where: { problemId: " p1 " } }, ["c p1", "a p1"]],
  [{ where: { setId: "HARD2", accepted: true } }, ["c p0", "a p2"]],
  [{ where: { setId: "hard2", problemId: "p200" } }, []],
  [{ where: { outcomes: ["ERROR", "NOT_ATTEMPTED"] } }, ["b p199"]],
  [{ where: { verdict: "FALSE" } }, ["a p0"]],
  [{ where: { since: "2026-08-02", accepted: false, verdict: null } }, ["c p1", "b p199"]],
])("results with %j, whole and one at a time", async (variables, expected) => {
  const { query } = await started();
  const whole = await query(RESULTS, variables);
  expect([namesIn(whole), whole.data.results.totalCount]).toEqual([expected, expected.length]);
  const paged = [];
  for (let after: string | null; after !== null; ) {
    const answer = await query(RESULTS, { ...variables, first: 1, after });
    paged.push(...namesIn(answer));
    after = answer.data.results.pageInfo.endCursor;
  }
  expect(paged).toEqual(expected);
});

test.each(["NEWEST", "SLOWEST"])(
  "paging by %s loses and repeats nothing as Runs end, arrive and go",
  async (orderBy) => {
    const { query, account } = await started();
    const all = namesIn(await query(RESULTS, { orderBy }));
    const first = await query(RESULTS, { orderBy, first: 3 });
    account.replace(timed("c", 3, "+-+", [5, 9, 30]));
    account.runs.unshift(timed("d", 4, "+", [50]));
    account.runs.splice(2, 1);
    const rest = await query(RESULTS, { orderBy, after: first.data.results.pageInfo.endCursor });
    expect(namesIn(rest)).toEqual(all.slice(3).filter((name) => !name.startsWith("b")));
  },
);

test.each([{ first: 0 }, { after: "offset:3" }, { after: "NEWEST:e30" }, { where: { problemId: " " } }])(
  "results with %j are refused with no call",
  async (variables) => {
    const { query, api } = await started();
    expect([codesOf(await query(RESULTS, variables)), api.calls]).toEqual([["BAD_USER_INPUT"], []]);
  },
);

test("a problem knows its results, and whether any was accepted", async () => {
  const { query } = await gatewayFor({
    "*": fakeAccount([runOf("new", "-!"), runOf("unclear", "?¿", { from: 1 }), runOf("old", "++")]).reply,
  });
  const { data } = await query(`{
    all: problems(setId: "hard2", first: 4) { nodes { isSolved results { outcome run { id } } } }
    solved: problems(setId: "hard2", solved: true) { totalCount nodes { problemId } }
    rest: problems(setId: "hard2", solved: false, first: 2) { totalCount nodes { problemId } pageInfo { endCursor } } }`);
  expect(data.all.nodes.map(({ isSolved, results }) => [isSolved, results.map(({ run }) => run.id)])).toEqual(
    [
      [true, ["new", "old"]],
      [true, ["new", "unclear", "old"]],
      [null, ["unclear"]],
      [false, []],
    ],
  );
  expect([data.solved, data.rest]).toMatchObject([
    { totalCount: 2, nodes: [{ problemId: "p0" }, { problemId: "p1" }] },
    { totalCount: 198, nodes: [{ problemId: "p2" }, { problemId: "p3" }] },
  ]);
  const next = `{ problems(setId: "hard2", solved: false, first: 1, after: "${data.rest.pageInfo.endCursor}") { nodes { problemId } } }`;
  expect((await query(next)).data.problems.nodes).toEqual([{ problemId: "p4" }]);
});

test("`nodes` of the history costs no call for ids, and a Run that fails is one null", async () => {
  const { query, api } = await started();
  expect([(await query("{ runs { nodes { id } } }")).data.runs.nodes.length, api.called()]).toEqual([
    3,
    ["/runs"],
  ]);
  api.routes["/runs/b"] = (call) => call.response.writeHead(500).end();
  const { data, errors } = await query("{ runs { nodes { status } } }");
  expect([data.runs.nodes, errors[0].path]).toEqual([
    [{ status: "RUNNING" }, null, { status: "DONE" }],
    ["runs", "nodes", 1],
  ]);
});
