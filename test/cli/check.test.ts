import { describe, expect, test, vi } from "vitest";
import { check } from "../../src/cli/check/check.ts";
import { readConfig } from "../../src/gateway/settings.ts";
import { fakeAccount, runOf, runsOf } from "../support/account.ts";
import { runCommand } from "../support/command.ts";
import { finishedRun, largeParams, usage } from "../support/fixtures.ts";
import { KEY } from "../support/gateway.ts";
import {
  drop,
  hang,
  inTurn,
  ok,
  page,
  rateLimit,
  raw,
  refuse,
  scriptedApi,
} from "../support/scripted-api.ts";

const PROBLEM = {
  id: "p0",
  lhsName: "E1",
  lhsText: "x = x",
  rhsName: "E2",
  rhsText: "x = y",
  isCustom: false,
};
const routesOf = (runs = [runOf("r", "+-!")]) => ({
  ...fakeAccount(runs).routes,
  "/problem-sets/hard2": ok({ items: [PROBLEM] }),
});

/** Runs the check in this process. `said` is its output, or its one line, with the wrapping undone. */
async function checkAgainst(api, key = KEY, settings = {}) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  api.calls.length = 0;
  const outcome = await check(readConfig({ SAIR_API_URL: api.url, ...settings }), key, "the API").then(
    (isWell) => ({ isWell, text: log.mock.calls.join("\n") }),
    (error) => ({ isWell: false, text: error.message }),
  );
  log.mockRestore();
  expect(api.calls.length).toBeLessThanOrEqual(8);
  expect(api.called().filter((route) => !route.startsWith("/"))).toEqual([]);
  const states = [...outcome.text.matchAll(/^ {2}(ok|note|skipped|BROKEN) /gm)].map(([, state]) => state);
  return { ...outcome, api, said: outcome.text.replace(/\s+/g, " "), states: states.join(" ") };
}

const checked = async (routes, key?, settings?) => checkAgainst(await scriptedApi(routes), key, settings);

describe("the command", () => {
  test("passes on the demo, in 80 columns", async () => {
    const { code, stdout, stderr } = await runCommand(["check", "--demo"]).exited;
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/the demo[\s\S]*Nothing is broken/);
    expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
  });

  test("exits with 1 when a route is broken", async () => {
    const api = await scriptedApi({ ...routesOf(), "/usage": ok({}) });
    const { code, stdout } = await runCommand(["Check"], { SAIR_API_URL: api.url, SAIR_API_KEY: KEY }).exited;
    expect([code, stdout]).toEqual([1, expect.stringContaining("1 of 5 routes is broken")]);
  });

  test.each([
    [["check"], "", "Set SAIR_API_KEY"],
    [["check"], 'Bearer ""', "Set SAIR_API_KEY"],
    [["check"], `${KEY} and more`, "must hold just the key"],
    [["check"], KEY, "(ECONNREFUSED)"],
    [["check", KEY], "", "reads its key from SAIR_API_KEY"],
  ])("%j with the key %j gives one line", async (args, SAIR_API_KEY, expected) => {
    const { code, stdout, stderr } = await runCommand(args, { SAIR_API_KEY }).exited;
    expect([code, stdout, stderr.split("\n")]).toEqual([1, "", [expect.stringContaining(expected), ""]]);
    expect(stderr).not.toContain(KEY);
  });
});

test.each([
  ` ${KEY}\r\n`,
  `"${KEY}"\r`,
  `'Bearer ${KEY}'`,
  `bearer  "${KEY}"`,
  `\ufeffAuthorization: Bearer ${KEY}`,
])("the key %j works", async (typed) => {
  const { api } = await checked(routesOf(), typed);
  expect(api.calls.map(({ key }) => key)).toEqual(Array(5).fill(KEY));
});

test("a healthy account takes five calls, and shows the budget, the judge's field and what is new", async () => {
  const { isWell, states, said } = await checked({
    ...routesOf(),
    "/usage": ok(usage({ credits: { bonusPool: 3 } }), rateLimit(355, 40)),
  });
  expect([isWell, states]).toEqual([true, "ok ok ok ok ok ok"]);
  expect(said).toContain("Established from the field judge.");
  expect(said).toMatch(/5 of at most 8.*355 of 360 calls left/);
  expect(said).toContain(
    "GET /usage + data.credits.bonusPool number GET /runs/{id}/results + data.items[].judge null | string ```",
  );
});

test.each([
  ["??!", "ok", "Established by counting"],
  ["?¿!", "note", "Not established"],
  ["+-!", "ok", "So are outcomes"],
  ["¿!", "note", "Outcomes are not"],
])("acceptance of %s", async (outcomes, state, expected) => {
  const { isWell, states, said } = await checked(routesOf([runOf("r", outcomes)]));
  expect([isWell, states, said]).toEqual([
    true,
    `ok ok ok ok ok ${state}`,
    expect.stringContaining(expected),
  ]);
});

test("differences that the gateway can live with are notes, and no failure", async () => {
  const { isWell, states, said } = await checked({
    ...routesOf(),
    "/runs": ok({ items: Array(26).fill({ runId: "r" }) }),
    "/runs/r": ok(finishedRun("r", { status: "archived" })),
    "/runs/r/results": page([]),
    "/problem-sets/hard2": page([{ id: "p0" }]),
  });
  expect([isWell, states]).toEqual([true, "ok note note note note skipped"]);
  expect(said).toMatch(/Ignores limit.*no nextCursor.*Run\.status UNKNOWN.*no rows.*lack lhsName/);
});

test("an account with no Runs is no failure", async () => {
  const { isWell, states, api } = await checked(routesOf([]));
  expect([isWell, states, api.calls.length]).toEqual([true, "ok ok skipped skipped ok skipped", 3]);
});

test("it looks past active Runs for a finished one, while there are calls", async () => {
  const found = await checked(routesOf([...runsOf(3, "+."), runOf("done")]));
  expect([found.states, found.api.called().at(-1)]).toEqual(["ok ok ok ok ok ok", "/runs/done/results"]);
  const { isWell, said, api } = await checked(routesOf([...runsOf(9, "+."), runOf("done")]));
  expect([isWell, api.called().at(-1)]).toEqual([true, "/runs/run-0/results"]);
  expect(said).toContain("none of your newest Runs has finished");
});

test("retries and pages share the eight calls, and leave one for each route", async () => {
  const { states, said, api } = await checked({
    ...routesOf(),
    "/usage": refuse(503, "BUSY"),
    "/runs/r/results": (call) => page([{ problemId: `p${call.at}` }], `${call.query.cursor}+`)(call),
    "/problem-sets/hard2": (call) => page([PROBLEM], `${call.query.cursor}+`)(call),
  });
  expect([states, api.calls.length]).toEqual(["BROKEN ok ok note note skipped", 8]);
  expect(said).toContain("as far as there were calls");
});

const badSnapshot = largeParams();
badSnapshot.problems[40] = { ...badSnapshot.problems[40], lhsText: 7 };

test.each([
  ["/usage", drop, "BROKEN ok ok ok ok ok", /connection to the API failed.*Breaks usage/],
  ["/usage", refuse(403, "SCOPE"), "BROKEN ok ok ok ok ok", /playground\.read/],
  ["/runs", ok({ runs: [] }), "ok BROKEN skipped skipped ok skipped", /Breaks runs.*\+ data\.runs array/],
  [
    "/runs/r",
    ok(finishedRun("r", { credits: { held: "1" }, canCancel: undefined })),
    "ok ok BROKEN ok ok skipped",
    /! data\.credits\.held expected number, received string ! data\.canCancel expected boolean/,
  ],
  [
    "/runs/r",
    ok(runOf("r", "+-!", { params: badSnapshot }).run),
    "ok ok BROKEN ok ok ok",
    /problems\[\]\.lhsText/,
  ],
  [
    "/runs/r/results",
    raw(200, "<html>"),
    "ok ok ok BROKEN ok skipped",
    /not valid JSON\. Breaks Run\.results/,
  ],
  ["/runs/r/results", ok({ items: [] }), "ok ok ok BROKEN ok skipped", /seems to go on/],
  [
    "/runs/r/results",
    page([{ problemId: "p0", elapsedMs: "12" }]),
    "ok ok ok BROKEN ok note",
    /Breaks RunResult\.elapsedMs.*fewer rows/,
  ],
  ["/problem-sets/hard2", refuse(404, "NO"), "ok ok ok ok BROKEN ok", /404.*Breaks problems/],
])("a fault at %s stops nothing else (%#)", async (route, reply, expectedStates, expected) => {
  const { isWell, states, said } = await checked({ ...routesOf(), [route]: reply });
  expect([isWell, states]).toEqual([false, expectedStates]);
  expect(said).toMatch(expected);
});

test("a passing 503 is retried, as the gateway would", async () => {
  const { isWell, api } = await checked({
    ...routesOf(),
    "/usage": inTurn(refuse(503, "BUSY"), ok(usage())),
  });
  expect([isWell, api.calls.length]).toEqual([true, 6]);
});

test.each([
  [refuse(401, "BAD_KEY"), /^The API refused SAIR_API_KEY\. Check it, or make a new key\.$/],
  [raw(403, "error code: 1010"), /^Something other than the API.*firewall\.$/],
  [hang, /^The API did not answer.*SAIR_API_URL\.$/, { UPSTREAM_TIMEOUT_MS: "50" }],
])("when every call fails alike, one line says what to do (%#)", async (reply, expected, settings?) => {
  expect((await checked({ "*": reply }, KEY, settings)).text).toMatch(expected);
});

describe("no value of the account is printed", () => {
  const MARKS = /zq|7319|2071/i;
  const SECRET_KEY = "sair_zqkey";
  const isObject = (value) => typeof value === "object" && value !== null;
  /** Maps whose keys are values of the account, some of which no answer has as a value. */
  const EXTRAS = {
    zq_hard2_0093: { status: "accepted" },
    zqSolver: "zq",
    [SECRET_KEY]: 7319,
    "zq\u001b[2J": null,
    byName: { zqOnlyAKey: { zqDeeper: 7319 }, list: [{ zqInAList: "zqSolver" }] },
  };

  function marked(value) {
    if (typeof value === "string") return /^\d{4}-/.test(value) ? `2071${value.slice(4)}` : "zqSolver";
    if (typeof value === "number") return 7319;
    if (Array.isArray(value)) return value.map(marked);
    if (!isObject(value)) return value;
    return {
      ...Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, marked(inner)])),
      ...EXTRAS,
    };
  }

  /** Copies of `value`, each with `planted` in place of one field. */
  function* plantings(value, planted) {
    yield planted;
    for (const name of isObject(value) ? Object.keys(value).filter((name) => !(name in EXTRAS)) : []) {
      for (const inner of plantings(value[name], planted))
        yield Object.assign(Array.isArray(value) ? [] : {}, value, { [name]: inner });
    }
  }

  const marathon = { compressionRatio: 1, budgetSeconds: 1, budgetTokens: 1 };
  const ANSWERS = {
    "/usage": usage({ availability: { blockers: [{ code: "X", retryAt: "2026-10-06T00:00:00Z" }] } }),
    "/runs": { items: [{ runId: "r", solverName: "s" }], nextCursor: "c" },
    "/runs/zqSolver": finishedRun("r", {
      params: { marathon },
      usage: { marathon: { wallSeconds: 1, tokensUsed: 1 } },
      failure: { code: "X", message: "x", retryable: false },
    }),
    "/runs/zqSolver/results": {
      items: [{ problemId: "p", verdict: "true", elapsedMs: 1, errorSnippet: "x", proof: "x" }],
      nextCursor: null,
    },
    "/problem-sets/hard2": { items: [PROBLEM], nextCursor: null },
  };
  const answerAt = (route) => marked({ ok: true, data: ANSWERS[route] });
  const json = (body) => raw(200, JSON.stringify(body));
  const markedRoutes = () => Object.fromEntries(Object.keys(ANSWERS).map((at) => [at, json(answerAt(at))]));

  test("from answers that agree", async () => {
    const { isWell, said, api } = await checked(markedRoutes(), SECRET_KEY);
    expect([isWell, api.calls.length]).toEqual([true, 5]);
    expect(said).toContain("+ data.byName.*.* number");
    expect(said).not.toMatch(MARKS);
  });

  test.each(Object.keys(ANSWERS))(
    "from any field of %s, in any type, or from its refusals",
    async (route) => {
      const api = await scriptedApi(markedRoutes());
      const replies = [
        ...["zqText", 7319.7319, { zqMapKey: ["zqText"] }].flatMap((planted) =>
          [...plantings(answerAt(route), planted)].map(json),
        ),
        ...[400, 401, 403, 404, 409, 429, 500].map((status) =>
          refuse(status, "ZQ_CODE", `zq 7319 ${SECRET_KEY}`),
        ),
        raw(200, '{"zqBroken": zq'),
        raw(302, "zq", { location: "/zq" }),
      ];
      for (const reply of replies) {
        api.routes[route] = reply;
        const { said } = await checkAgainst(api, SECRET_KEY);
        expect(said).toContain("all reads");
        expect(said).not.toMatch(MARKS);
      }
    },
    120_000,
  );

  test("from the path of the judge's field", async () => {
    const rows = ["accepted", "incorrect"].map((word, index) => ({
      problemId: `p${index}`,
      verdict: "true",
      judge: { zqModel: word },
    }));
    const { said } = await checked({ ...routesOf([runOf("r", "+-")]), "/runs/r/results": page(rows) });
    expect(said).toContain("Established from the field judge.*.");
    expect(said).not.toMatch(MARKS);
  });
});
