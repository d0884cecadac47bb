import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runOf, runsOf } from "../support/account.ts";
import { codesOf } from "../support/client.ts";
import { paged, speaking, WHOLE } from "../support/dialect.ts";
import { finishedRun, RUN_FIELDS, USAGE_FIELDS, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { inTurn, ok, page, raw, refuse } from "../support/scripted-api.ts";

const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const problems = (first) => `query ($after: String) {
  list: problems(setId: "hard2", first: ${first}, after: $after) { edges { node { id: problemId } } ${PAGE_INFO} } }`;
const history = (first, fields = "") => `query ($after: String) {
  list: runs(first: ${first}, after: $after) { edges { node { id ${fields} } } ${PAGE_INFO} } }`;
const idsOf = (runs) => runs.map(({ run }) => run.runId);
const numbered = (count) => Array.from({ length: count }, (_, index) => `p${index}`);

/** The ids on each page of a list. `between` hears those seen so far, before each further page. */
async function pagesOf(query, text, between = (_seen) => {}) {
  const pages = [];
  for (let after = null; ; between(pages.flat())) {
    const { data, errors } = await query(text, { after });
    expect(errors).toBeUndefined();
    pages.push(data.list.edges.map(({ node }) => node.id));
    if (!data.list.pageInfo.hasNextPage) return pages;
    after = data.list.pageInfo.endCursor;
  }
}

const everyList = (paging) => ({ history: paging, results: paging, problems: paging });
const withoutNulls = (_, value) => value ?? undefined;
const DIALECTS = {
  "the plainest reading": {},
  "the wrapper's: sets whole, with equations": {
    problems: WHOLE,
    problem: (id) => ({
      id,
      lhsName: "E1",
      lhsText: "x = x ◇ y",
      rhsName: "E2",
      rhsText: "x = y",
      isCustom: false,
    }),
  },
  "sets in pages of 100, by problemId": { problems: paged(100), problem: (problemId) => ({ problemId }) },
  "no list is paged": everyList(WHOLE),
  "short pages, and an empty cursor at the end": everyList(paged(7, { end: "" })),
  "no cursor key at the end": everyList(paged(25, { end: undefined })),
  "large limits are refused": {
    results: paged(100, { maxLimit: 100 }),
    history: paged(25, { maxLimit: 25 }),
  },
  "nulls are left out": { rewrite: withoutNulls },
  "claims are booleans, and the judge's word is nested, in capitals": {
    result: ({ judge, verdict, ...row }) => ({
      ...row,
      verdict: verdict === "true" || verdict,
      judge: { status: judge?.toUpperCase() ?? "ERROR" },
    }),
  },
  "the judge's field is a boolean, and an error has no verdict": {
    result: ({ problemId, verdict, judge }) => ({
      problemId,
      verdict: judge ? verdict : undefined,
      is_accepted: judge === "accepted",
    }),
  },
  "a creation answers 201 with the whole Run, and the history has fields of its own": {
    createdStatus: 201,
    created: (run) => run,
    listed: ({ runId }) => ({ runId, status: 3, summary: "other" }),
  },
  "a creation answers 202, behind Cloudflare": { createdStatus: 202, isCloudflare: true },
};

test.each(Object.entries(DIALECTS))("the whole loop works when %s", async (_, dialect) => {
  const runs = runsOf(30);
  const { query, subscribe, api } = await gatewayFor(speaking(dialect, runs));

  const set = (await pagesOf(query, problems(100))).flat();
  expect(set).toEqual(numbered(250));

  const input = { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: set.slice(0, 30) };
  const created = await query("mutation ($input: CreateRunInput!) { createRun(input: $input) { runId } }", {
    input,
  });
  const { runId } = created.data.createRun;
  expect(api.callsTo("POST /runs").map(({ body }) => JSON.parse(body))).toEqual([input]);

  const stream = subscribe(`subscription { runUpdated(id: "${runId}") { status results { totalCount } } }`);
  const outcomes = "+-!".repeat(10);
  for (const [done, status] of [
    [0, "RUNNING"],
    [14, "RUNNING"],
    [30, "DONE"],
  ]) {
    runs[0] = runOf(runId, outcomes.slice(0, done).padEnd(30, "."));
    await expect
      .poll(() => stream.events.at(-1))
      .toEqual({ data: { runUpdated: { status, results: { totalCount: done } } } });
  }
  expect((await stream.ended).flatMap(codesOf)).toEqual([]);
  expect(stream.state).toBe("complete");

  expect((await pagesOf(query, history(20, "status"))).flat()).toEqual(idsOf(runs));

  const { data } = await query(
    `{ run(id: "${runId}") { unsolvedProblemIds results { edges { node { problemId accepted } } } } }`,
  );
  const expected = input.problemIds.map((problemId, index) => ({
    problemId,
    accepted: outcomes[index] === "+",
  }));
  expect(data.run.results.edges.map(({ node }) => node)).toEqual(expected);
  expect(data.run.unsolvedProblemIds).toEqual(input.problemIds.filter((_, index) => outcomes[index] !== "+"));
});

test.each([
  ["whole", { problems: WHOLE }, 1],
  ["whole, by problemId", { problems: WHOLE, problem: (problemId) => ({ problemId }) }, 1],
  ["in pages of 100", { problems: paged(100) }, 10],
])("a set of 1,000 that comes %s is read once, and paged as asked", async (_, dialect, calls) => {
  const { query, api } = await gatewayFor(speaking(dialect, [], 1000));
  const pages = await pagesOf(query, problems(100));
  expect([pages.length, pages.flat()]).toEqual([10, numbered(1000)]);
  expect(api.callsTo("/problem-sets/hard2")).toHaveLength(calls);
});

describe("a list with no cursor", () => {
  const RESULTS = '{ run(id: "r") { results { totalCount pageInfo { hasNextPage } } } }';
  const { run, results } = runOf("r", "+++");
  const answering = (rows, nextCursor?) =>
    gatewayFor({
      "/runs": ok({ items: [{ runId: "a" }, { runId: "b" }], nextCursor }),
      "/runs/r": ok(run),
      "/runs/r/results": ok({ items: rows, nextCursor }),
    });

  test.each([undefined, ""])(
    "(%j) ends on a short page of history, and after all results",
    async (nextCursor) => {
      const { query, api } = await answering(results, nextCursor);
      expect(await pagesOf(query, history(3))).toEqual([["a", "b"]]);
      expect((await query(RESULTS)).data.run.results).toEqual({
        totalCount: 3,
        pageInfo: { hasNextPage: false },
      });
      expect(api.calls).toHaveLength(3);
    },
  );

  test("is an error on a full page of history, and after too few results", async () => {
    const { query } = await answering(results.slice(1));
    for (const text of [history(2), RESULTS])
      expect(codesOf(await query(text))).toEqual(["UPSTREAM_INVALID_RESPONSE"]);
  });
});

describe("a history that ignores `limit`", () => {
  test("costs three calls for two Runs", async () => {
    const { query, api } = await gatewayFor(speaking({ history: WHOLE }, runsOf(100)));
    expect((await query(history(2, "status"))).data.list.edges).toHaveLength(2);
    expect(api.called().sort()).toEqual(["/runs", "/runs/run-0", "/runs/run-1"]);
  });

  test.each([
    ["comes whole", WHOLE],
    ["comes in pages of 10", { size: () => 10, end: null }],
  ])("and %s loses and repeats no Run, as Runs come and go between pages", async (_, paging) => {
    const { query, api } = await gatewayFor();
    // Deletions are near the page's edge, where they matter: -1 is the last Run shown, and 0 the next.
    const change = fc.record({ created: fc.nat(12), deleted: fc.option(fc.integer({ min: -3, max: 3 })) });
    const paging25 = fc.asyncProperty(
      fc.integer({ min: 2, max: 9 }),
      fc.array(change, { size: "medium", maxLength: 12 }),
      async (first, changes) => {
        const runs = runsOf(25);
        const [original, steps, deletedUnseen] = [idsOf(runs), [...changes], []];
        Object.assign(api.routes, speaking({ history: paging }, runs));
        const pages = await pagesOf(query, history(first), (seen) => {
          const { created = 0, deleted = null } = steps.shift() ?? {};
          const next = runs.findIndex(({ run }) => original.includes(run.runId) && !seen.includes(run.runId));
          if (deleted !== null && next >= 0 && runs[next + deleted])
            deletedUnseen.push(...idsOf(runs.splice(next + deleted, 1)).filter((id) => !seen.includes(id)));
          for (let count = 0; count < created; count++) runs.unshift(runOf(`new-${steps.length}-${count}`));
        });
        expect(pages.flat()).toEqual(original.filter((id) => !deletedUnseen.includes(id)));
      },
    );
    await fc.assert(paging25, { seed: 12, numRuns: 60 });
  });

  test("says so when the Runs on both sides of a cursor are gone", async () => {
    const runs = runsOf(6);
    const { query } = await gatewayFor(speaking({ history: WHOLE }, runs));
    const after = (await query(history(2))).data.list.pageInfo.endCursor;
    runs.splice(1, 2);
    expect((await query(history(2), { after })).errors).toMatchObject([
      { message: expect.stringContaining("Start again") },
    ]);
  });
});

test("a nullable key that is absent reads as null", async () => {
  const off = { limit: null, remaining: null, resetAt: null };
  const data = {
    "/runs/r": finishedRun("r", { credits: { charged: null }, startedAt: null, finishedAt: null }),
    "/usage": usage({
      quotas: { runsPerUtcDay: off },
      constraints: { maxProblemsPerRun: null },
      availability: { blockers: [{ code: "NOT_ENROLLED", retryAt: null }] },
    }),
  };
  const read = async (replacer?) => {
    const { query } = await gatewayFor({
      "*": (call) => raw(200, JSON.stringify({ ok: true, data: data[call.route] }, replacer))(call),
    });
    return query(`{ run(id: "r") { ${RUN_FIELDS} } usage { ${USAGE_FIELDS} } }`);
  };
  const answer = await read(withoutNulls);
  expect([codesOf(answer), answer]).toEqual([[], await read()]);
});

test("an elapsedMs that is text costs that one field, and stays in the record", async () => {
  const records = [
    { problemId: "p0", elapsedMs: "12" },
    { problemId: "p1", elapsedMs: 13 },
  ];
  const { query } = await gatewayFor({
    "/runs/r": ok(runOf("r", "++").run),
    "/runs/r/results": page(records),
  });
  const { data } = await query('{ run(id: "r") { results { edges { node { elapsedMs record } } } } }');
  expect(data.run.results.edges.map(({ node }) => node)).toEqual([
    { elapsedMs: null, record: records[0] },
    { elapsedMs: 13, record: records[1] },
  ]);
});

test("an error with a null message is classified by its status", async () => {
  const { query } = await gatewayFor({
    "/runs/r": refuse(404, "NOT_FOUND", null),
    "/usage": refuse(403, null, null),
  });
  const answer = await query('{ run(id: "r") { status } usage { id } }');
  expect([answer.data, codesOf(answer)]).toEqual([{ run: null, usage: null }, ["FORBIDDEN"]]);
});

test("a 404 for usage says that the competition is unavailable", async () => {
  const { query } = await gatewayFor({ "/usage": refuse(404, "NOT_FOUND") });
  expect((await query("{ usage { id } }")).errors).toMatchObject([
    { message: expect.stringContaining("competition is unavailable") },
  ]);
});

test.each([520, 521, 522, 523, 524])("Cloudflare's %i is retried", async (status) => {
  const { query, api } = await gatewayFor({ "/usage": inTurn(raw(status, "<html>"), ok(usage())) });
  expect([codesOf(await query("{ usage { id } }")), api.calls.length]).toEqual([[], 2]);
});
