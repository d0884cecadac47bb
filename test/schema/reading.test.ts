import { describe, expect, test } from "vitest";
import { codesOf } from "../support/client.ts";
import {
  activeRun,
  asSelected,
  finishedRun,
  largeParams,
  RUN_FIELDS,
  USAGE_FIELDS,
  usage,
} from "../support/fixtures.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { hang, ok, refuse } from "../support/scripted-api.ts";

async function read(run, fields) {
  const { query } = await gatewayFor({ "/runs/r": ok(run) });
  const answer = await query(`{ run(id: "r") { ${fields} } }`);
  expect(answer.errors).toBeUndefined();
  return answer.data.run;
}

describe("documented fields", () => {
  test.each([
    ["a Solo Run", finishedRun("r")],
    ["a Run of full size", finishedRun("r", { params: largeParams() })],
    [
      "a failed Marathon Run",
      finishedRun("r", {
        status: "failed",
        track: "marathon",
        params: { marathon: { compressionRatio: 0.25, budgetSeconds: 900, budgetTokens: 2 ** 33 } },
        usage: { promptTokens: 2147483648, marathon: { wallSeconds: 12.5, tokensUsed: null } },
        failure: { code: "LOST", message: "Gone.", retryable: true },
        createdAt: "2026-09-28T12:06:09+00:00",
        startedAt: "2026-09-28T12:06:09.651203Z",
      }),
    ],
  ])("%s comes back with the API's values", async (_, run) => {
    expect(await read(run, RUN_FIELDS)).toEqual(asSelected(run));
  });

  test("usage comes back with the API's values, disabled quotas included", async () => {
    const sent = usage({
      quotas: { runsPerUtcDay: { limit: null, remaining: null, resetAt: null } },
      constraints: { maxProblemsPerRun: null },
      availability: { canCreateRun: false, blockers: [{ code: "NOT_ENROLLED", retryAt: null }] },
    });
    const { query } = await gatewayFor({ "/usage": ok(sent) });
    expect(await query(`{ usage { ${USAGE_FIELDS} } }`)).toEqual({ data: { usage: sent } });
  });

  test("new enum values and new fields leave the rest intact", async () => {
    const blockers = [{ code: "MOON_PHASE", retryAt: null, severity: 3 }];
    const { query } = await gatewayFor({
      "/runs/r": ok(finishedRun("r", { status: "paused", track: "relay", colour: "red" })),
      "/usage": ok(usage({ availability: { blockers } })),
    });
    const { data } = await query(
      '{ run(id: "r") { status track isFinished } usage { availability { blockers { code rawCode } } } }',
    );
    expect(data.run).toEqual({ status: "UNKNOWN", track: "UNKNOWN", isFinished: true });
    expect(data.usage.availability.blockers).toEqual([{ code: "UNKNOWN", rawCode: "MOON_PHASE" }]);
  });
});

describe("derived fields", () => {
  const DERIVED = "id isFinished durationSeconds progress { fraction } summary { acceptanceRate }";

  test("of a finished Run", async () => {
    const run = finishedRun("r", {
      progress: { completedProblems: 4, totalProblems: 5 },
      summary: { accepted: 1, rejected: 1, errors: 1, notAttempted: 1 },
    });
    expect(await read(run, DERIVED)).toEqual({
      id: "r",
      isFinished: true,
      durationSeconds: 56.750125,
      progress: { fraction: 0.8 },
      summary: { acceptanceRate: 0.25 },
    });
  });

  test("of a Run with nothing done and nothing to do", async () => {
    expect(await read(activeRun("r", { progress: { totalProblems: 0 } }), DERIVED)).toEqual({
      id: "r",
      isFinished: false,
      durationSeconds: null,
      progress: { fraction: 0 },
      summary: { acceptanceRate: null },
    });
  });

  test.each([
    { costUsd: 0.0051, charged: null, expected: 5.1 },
    { costUsd: 0.00510001, charged: null, expected: 5.2 },
    { costUsd: 0, charged: null, expected: 0 },
    { costUsd: 1e-30, charged: null, expected: 0.1 },
    { costUsd: 3, charged: null, expected: 10 },
    { costUsd: 3, charged: 0, expected: 0 },
  ])(
    "chargeSoFar is $expected for $costUsd USD, charged $charged",
    async ({ costUsd, charged, expected }) => {
      const run = activeRun("r", { usage: { costUsd }, credits: { held: 10, charged } });
      expect(await read(run, "credits { chargeSoFar }")).toEqual({ credits: { chargeSoFar: expected } });
    },
  );
});

describe("loaders", () => {
  test("what is asked for twice costs one call, in each operation", async () => {
    const { query, api } = await gatewayFor({ "/runs/r": ok(activeRun("r")), "/usage": ok(usage()) });
    const twice = `{ run(id: "r") { id } node(id: " r\\r\\n") { ... on Run { status } } runsByIds(ids: ["r", "r"]) { id }
      a: usage { id } b: usage { id } }`;
    expect((await query(twice)).data).toMatchObject({
      node: { status: "RUNNING" },
      runsByIds: [{ id: "r" }, { id: "r" }],
    });
    expect(api.called().sort()).toEqual(["/runs/r", "/usage"]);
    await query(twice);
    expect(api.calls).toHaveLength(4);
  });

  test("distinct reads run side by side", async () => {
    const { query, api } = await gatewayFor({ "*": hang });
    const answer = query('{ runsByIds(ids: ["a", "b"]) { id } usage { id } }');
    await expect.poll(() => api.calls).toHaveLength(3);
    for (const call of api.calls) ok(call.id ? activeRun(call.id) : usage())(call);
    expect((await answer).data).toEqual({ runsByIds: [{ id: "a" }, { id: "b" }], usage: { id: "usage" } });
  });

  test("a missing Run is null, and a failed one is null with an error in its own slot", async () => {
    const { query } = await gatewayFor({
      "/runs/good": ok(activeRun("good")),
      "/runs/bad": refuse(500, "OOPS"),
    });
    const answer = await query(
      '{ runsByIds(ids: ["bad", "gone", "good"]) { id } run(id: "gone") { id } node(id: "gone") { id } }',
    );
    expect(answer.data).toEqual({ runsByIds: [null, null, { id: "good" }], run: null, node: null });
    expect(answer.errors).toMatchObject([
      { path: ["runsByIds", 0], extensions: { code: "UPSTREAM_UNAVAILABLE" } },
    ]);
  });
});

describe("Run ids", () => {
  const BY_ID = "query ($id: ID!) { run(id: $id) { id } }";

  test.each(["..", ".", "", " .. ", "\ud800", "x".repeat(513)])("%j is refused with no call", async (id) => {
    const { query, api } = await gatewayFor();
    expect(codesOf(await query(BY_ID, { id }))).toEqual(["BAD_USER_INPUT"]);
    expect(api.calls).toEqual([]);
  });

  test.each(["../usage", "a?b", "%2e%2e", "a#b", "a\\b", "a\r\nb", "◇", "s2run_0b7e"])(
    "%j is one segment",
    async (id) => {
      const { query, api } = await gatewayFor();
      expect(await query(BY_ID, { id })).toEqual({ data: { run: null } });
      expect(api.calls.map(({ target }) => target.split("/").map(decodeURIComponent))).toEqual([
        ["", "runs", id],
      ]);
    },
  );
});

describe("the key", () => {
  test("is the only header of the caller's that reaches the API", async () => {
    const { query, api } = await gatewayFor({ "/usage": ok(usage()) });
    const headers = {
      authorization: `bearer  ${KEY}`,
      cookie: "a=b",
      "x-forwarded-for": "x",
      "user-agent": "curl",
    };
    expect(await query("{ usage { id } }", {}, { headers })).toEqual({ data: { usage: { id: "usage" } } });
    expect(api.calls[0].headers).toEqual({
      authorization: `Bearer ${KEY}`,
      "user-agent": expect.stringMatching(/^sair-graphql\/\d/),
      accept: "application/json",
      "accept-encoding": "gzip, br",
      connection: "keep-alive",
      host: new URL(api.url).host,
    });
  });

  test.each(["", KEY, `Basic ${KEY}`, "Bearer", `Bearer ${KEY} x`, `Bearer ${KEY}é`])(
    "%j gets the right form, with no call",
    async (authorization) => {
      const { query, api } = await gatewayFor();
      const answer = await query("{ usage { id } }", {}, { headers: { authorization } });
      expect(codesOf(answer)).toEqual(["UNAUTHENTICATED"]);
      expect(answer.errors[0].message).toContain("Authorization: Bearer <key>");
      expect(JSON.stringify(answer)).not.toContain(KEY);
      expect(api.calls).toEqual([]);
    },
  );
});
