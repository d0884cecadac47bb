import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseTypedTime } from "../../src/base/typed-time.ts";
import { fakeAccount, PROBLEM_IDS, runOf } from "../support/account.ts";
import { codesOf } from "../support/client.ts";
import { solverParams } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok, refuse } from "../support/scripted-api.ts";

const by = (source, solverName = source) => ({ params: { solverName, ...solverParams(source) } });
const problems = (...indexes) => indexes.map((index) => PROBLEM_IDS[index]);
const REPORT =
  "query ($runs: Int, $since: DateTime) { solvers(runs: $runs, since: $since) { runCount hasOlderRuns } }";
const COVERAGE =
  '{ solvers { solvers { coverage(setId: " HARD2 ") { pending accepted failed errored unknown untried } } } }';

/** One Run a day, going back from 31 October 2026. */
const daily = (count) =>
  Array.from({ length: count }, (_, index) =>
    runOf(`r${index}`, "+", { createdAt: new Date(Date.UTC(2026, 9, 31 - index, 12)).toISOString() }),
  );

test("what failed, and what changed", async () => {
  const stopped = runOf("new", "+-+!.", { status: "failed", finishedAt: "2026-10-05T10:00:00Z" });
  const { query } = await gatewayFor({ "*": fakeAccount([stopped, runOf("old", "-++")]).reply });
  const answer = await query(`{ run(id: "new") { unsolvedProblemIds
    comparedWith(runId: "old") { problemId change before { accepted problem { position } } after { accepted } }
    gone: comparedWith(runId: "gone") { change } } }`);
  const change = (index, change, before, after) => ({
    problemId: PROBLEM_IDS[index],
    change,
    before: { accepted: before, problem: { position: index } },
    after: { accepted: after },
  });
  expect(answer.data.run).toEqual({
    unsolvedProblemIds: problems(1, 3, 4),
    comparedWith: [
      change(0, "FIXED", false, true),
      change(1, "BROKEN", true, false),
      change(2, "UNCHANGED", true, true),
    ],
    gone: null,
  });
  expect(codesOf(answer)).toEqual(["NOT_FOUND"]);
});

test("Runs are grouped by their solver's bytes, and credits add up in decimal", async () => {
  const charged = (charged) => ({ credits: { charged } });
  const { query } = await gatewayFor({
    "*": fakeAccount([
      runOf("c", "+-", { ...by("v1", "renamed"), ...charged(0.1) }),
      runOf("b", "!", by("v2")),
      runOf("a", "++", { ...by("v1"), ...charged(0.2) }),
    ]).reply,
  });
  const { data } = await query(
    "{ solvers { solvers { name sha256 credits runs { id } summary { accepted rejected } } } }",
  );
  expect(data.solvers.solvers).toMatchObject([
    {
      name: "renamed",
      sha256: by("v1").params.solverSha256,
      credits: 0.3,
      runs: [{ id: "c" }, { id: "a" }],
      summary: { accepted: 3, rejected: 1 },
    },
    { name: "v2", runs: [{ id: "b" }] },
  ]);
});

describe("coverage", () => {
  const entries = () => [
    runOf("live", "+.", { from: 3 }),
    runOf("again", "+", { from: 1 }),
    runOf("first", "--!"),
  ];

  test("goes by the newest result, and a repeat costs only the history and the active Runs", async () => {
    const { query, api } = await gatewayFor({ "*": fakeAccount(entries()).reply });
    for (const _ of [1, 2]) {
      api.calls.length = 0;
      expect((await query(COVERAGE)).data.solvers.solvers[0].coverage).toEqual({
        pending: problems(4),
        accepted: problems(1, 3),
        failed: problems(0),
        errored: problems(2),
        unknown: [],
        untried: PROBLEM_IDS.slice(5),
      });
    }
    expect(api.called()).toEqual(["/runs", "/runs/live", "/runs/live/results"]);
  });

  test("counts a Run that has just been created, although the history doesn't list it yet", async () => {
    const { query } = await gatewayFor({
      "*": fakeAccount(entries()).reply,
      "POST /runs": ok({ runId: "new" }),
      "/runs/new": ok(runOf("new", "..", { from: 5 }).run),
    });
    await query(
      'mutation { createRun(input: { solverName: "", solverCode: "x", allowedModels: [], problemIds: ["p"] }) { runId } }',
    );
    expect((await query(COVERAGE)).data.solvers.solvers[0].coverage.pending).toEqual(problems(4, 5, 6));
  });

  test.each(["/runs/first", "/runs/first/results", "/problem-sets/hard2"])(
    "is an error when %s fails",
    async (route) => {
      const { query } = await gatewayFor({ "*": fakeAccount(entries()).reply, [route]: refuse(500, "OOPS") });
      const answer = await query(COVERAGE);
      expect([answer.data.solvers?.solvers[0].coverage ?? null, codesOf(answer)]).toEqual([
        null,
        ["UPSTREAM_UNAVAILABLE"],
      ]);
    },
  );

  test("is an error while there are older Runs", async () => {
    const { query } = await gatewayFor({ "*": fakeAccount(entries()).reply });
    const answer = await query(COVERAGE.replace("{ solvers", "{ solvers(runs: 2)"));
    expect([codesOf(answer), answer.errors[0].message]).toEqual([
      ["BAD_USER_INPUT"],
      expect.stringMatching(/`runs: null`/),
    ]);
  });
});

describe("how far a report reads", () => {
  test.each([
    [{}, 50, true, 53],
    [{ runs: 60 }, 60, false, 63],
    [{ runs: 59 }, 59, true, 62],
    [{ since: "2026-10-29" }, 3, false, 5],
    [{ since: " 2026/10/29 12:01 utc " }, 2, false, 5],
    [{ since: "2026-10-29T14:00:00+02:00", runs: 3 }, 3, false, 5],
    [{ since: "2026-10-29", runs: 2 }, 2, true, 4],
    [{ since: "2027-01-01" }, 0, false, 5],
  ])(
    "%j covers %i Runs, with older ones %s, in %i calls",
    async (variables, runCount, hasOlderRuns, calls) => {
      const { query, api } = await gatewayFor({ "*": fakeAccount(daily(60)).reply });
      expect([await query(REPORT, variables), api.calls.length]).toEqual([
        { data: { solvers: { runCount, hasOlderRuns } } },
        calls,
      ]);
    },
  );

  test.each([
    { runs: 0 },
    { runs: 10_001 },
    { since: "10/05/2026" },
    { since: "2026-02-30" },
    { since: 20261005 },
  ])("%j is refused with no call", async (variables) => {
    const { query, api } = await gatewayFor();
    expect([codesOf(await query(REPORT, variables)), api.calls]).toEqual([["BAD_USER_INPUT"], []]);
  });
});

test("a time reads the same however it is typed", () => {
  const time = fc.integer({ min: 0, max: 4e9 }).map((seconds) => seconds * 1000);
  fc.assert(
    fc.property(
      time,
      fc.constantFrom("-", "/"),
      fc.constantFrom("T", "t", " ", "  "),
      fc.constantFrom("", "Z", "z", " UTC", "+00:00"),
      (ms, dash, gap, zone) => {
        const [date, clock] = new Date(ms).toISOString().slice(0, 19).split("T");
        expect(
          parseTypedTime(`${date.replaceAll("-0", "-").replaceAll("-", dash)}${gap}${clock}${zone}\r\n`),
        ).toBe(ms);
        expect(parseTypedTime(date)).toBe(Date.parse(date));
      },
    ),
    { seed: 14 },
  );
});
