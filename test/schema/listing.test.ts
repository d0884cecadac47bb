import { describe, expect, test } from "vitest";
import { codesOf } from "../support/client.ts";
import { activeRun, finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { inTurn, ok, page, refuse } from "../support/scripted-api.ts";

const LISTS = [
  {
    route: "/runs",
    max: 100,
    sentAtMost: "25",
    item: (runId) => ({ runId }),
    select: (args, fields) => `list: runs${args} { ${fields("id")} }`,
  },
  {
    route: "/runs/r/results",
    max: 200,
    sentAtMost: "100",
    item: (problemId) => ({ problemId }),
    select: (args, fields) => `run(id: "r") { list: results${args} { ${fields("problemId")} } }`,
  },
  {
    route: "/problem-sets/hard1",
    max: 1000,
    sentAtMost: "1000",
    item: (id) => ({ id }),
    select: (args, fields) =>
      `list: problems${args.replace("(", '(setId: " Hard1 ", ')} { ${fields("problemId")} }`,
  },
];

describe.each(LISTS)("$route", ({ route, max, sentAtMost, item, select }) => {
  async function listing(reply) {
    const { query, api } = await gatewayFor({
      [route]: reply,
      "/runs/r": ok(finishedRun("r", { progress: { completedProblems: 0 } })),
      "/usage": ok(usage()),
    });
    const fields = (id) =>
      `edges { cursor node { id: ${id} } } pageInfo { hasNextPage hasPreviousPage endCursor }`;
    const text = `query ($first: Int, $after: String) { ${select("(first: $first, after: $after)", fields)} }`;
    const read = async (variables) => {
      const answer = await query(text, variables);
      return { list: (answer.data.run ?? answer.data).list, codes: codesOf(answer) };
    };
    return { read, calls: () => api.callsTo(route) };
  }

  test("paging reaches every item once, although the API clamps the limit", async () => {
    const all = ["a", "b", "c", "d", "e"];
    const { read, calls } = await listing((call) => {
      const start = Number(call.query.cursor?.replace("+/= &", "") ?? 0);
      page(all.slice(start, start + 2).map(item), start + 2 < all.length ? `+/= &${start + 2}` : null)(call);
    });
    const pages = [(await read({ first: 2 })).list];
    while (pages.at(-1).pageInfo.hasNextPage)
      pages.push((await read({ first: 2, after: pages.at(-1).pageInfo.endCursor })).list);
    const edges = pages.flatMap((one) => one.edges);
    expect(edges.map(({ node }) => node.id)).toEqual(all);
    expect(edges.map(({ cursor }) => cursor !== null)).toEqual([false, true, false, true, false]);
    expect(pages.map(({ pageInfo }) => pageInfo.hasPreviousPage)).toEqual([false, true, true]);
    expect(calls().map(({ query }) => query.limit)).toEqual(
      Array(3).fill(route === "/runs" ? "2" : sentAtMost),
    );
    expect(calls().map(({ query }) => query.cursor)).toEqual([undefined, "+/= &2", "+/= &4"]);
  });

  test.each([
    ["a 503", refuse(503, "BUSY"), "UPSTREAM_UNAVAILABLE"],
    ["renamed items", ok({ rows: [], nextCursor: null }), "UPSTREAM_INVALID_RESPONSE"],
    ["a renamed cursor", ok({ items: [], next: "c" }), "UPSTREAM_INVALID_RESPONSE"],
    ["an item without its id", page([{ name: "a" }]), "UPSTREAM_INVALID_RESPONSE"],
  ])("page two with %s is an error, not a last page", async (_, reply, code) => {
    const { read } = await listing(inTurn(page([item("a")], "next"), reply));
    const first = await read({});
    // Only the history is read a page at a time.
    const last = route === "/runs" ? await read({ after: first.list.pageInfo.endCursor }) : first;
    expect(last).toEqual({ list: null, codes: [code] });
  });

  test(`first runs from 1 to ${max}`, async () => {
    const { read, calls } = await listing(page([]));
    for (const bad of [{ first: 0 }, { first: -1 }, { first: max + 1 }, { after: "\ud800" }]) {
      expect(await read(bad)).toEqual({ list: null, codes: ["BAD_USER_INPUT"] });
    }
    expect((await read({ first: max })).codes).toEqual([]);
    expect(new Set(calls().map(({ target }) => target))).toEqual(new Set([`${route}?limit=${sentAtMost}`]));
  });
});

describe("history", () => {
  const routes = () => ({
    "/runs": page([{ runId: "active", status: "ignored" }, { runId: "done" }, { runId: "gone" }]),
    "/runs/active": ok(activeRun("active")),
    "/runs/done": ok(finishedRun("done")),
    "/usage": ok(usage()),
  });

  test("ids alone cost one call, however they are selected", async () => {
    const { query, api } = await gatewayFor(routes());
    const text = `query ($more: Boolean = false) { runs { edges { node { __typename status: id ...Ids track @include(if: $more) } } } }
      fragment Ids on Node { id ... on Run { runId } }`;
    for (let repeat = 0; repeat < 4; repeat++) {
      const { data } = await query(text);
      expect(data.runs.edges[1].node).toEqual({
        __typename: "Run",
        status: "done",
        id: "done",
        runId: "done",
      });
    }
    expect(new Set(api.called())).toEqual(new Set(["/runs"]));
    expect((await query(text, { more: true })).data.runs.edges[1].node.track).toBe("SOLO");
  });

  test("Runs come through the run loader, so finished ones come from memory", async () => {
    const { query, api } = await gatewayFor(routes());
    const text = '{ runs { edges { node { status } } } run(id: "active") { id } }';
    await query(text);
    api.calls.length = 0;
    expect((await query(text)).data.runs.edges).toEqual([
      { node: { status: "RUNNING" } },
      { node: { status: "DONE" } },
      { node: null },
    ]);
    expect(api.called().sort()).toEqual(["/runs", "/runs/active", "/runs/gone"]);
  });
});

test("a result holds the solver's claim, its snapshot and the untouched record", async () => {
  const params = largeParams();
  const { problemId, lhsText } = params.problems[7];
  const records = [
    { problemId, verdict: "true", elapsedMs: 12.5, errorSnippet: null, judge: { said: "incorrect" } },
    { problemId: "b", verdict: "error", elapsedMs: null, errorSnippet: null },
    { problemId: "c", verdict: false },
    { problemId: "d", verdict: "perhaps" },
    { problemId: "e" },
  ];
  const run = finishedRun("r", { params, summary: { accepted: 0, rejected: 1 } });
  const { query } = await gatewayFor({ "/runs/r": ok(run), "/runs/r/results": page(records) });
  const { data } = await query(`{ run(id: "r") { summary { accepted }
    results { totalCount edges { node { verdict elapsedMs problem { lhsText } record } } } } }`);
  const nodes = data.run.results.edges.map(({ node }) => node);
  expect(nodes.map(({ verdict }) => verdict)).toEqual(["TRUE", "ERROR", "FALSE", "UNKNOWN", null]);
  expect(nodes.map(({ record }) => record)).toEqual(records);
  expect(nodes.slice(0, 2)).toMatchObject([
    { elapsedMs: 12.5, problem: { lhsText } },
    { elapsedMs: null, problem: null },
  ]);
  expect([data.run.summary.accepted, data.run.results.totalCount]).toEqual([0, 1]);
});

test("an unknown problem set is NOT_FOUND", async () => {
  const { query, api } = await gatewayFor();
  expect(codesOf(await query('{ problems(setId: "My/Set") { edges { cursor } } }'))).toEqual(["NOT_FOUND"]);
  expect(api.called()).toEqual(["/problem-sets/My%2FSet"]);
});
