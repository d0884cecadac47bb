import fc from "fast-check";
import { expect, test } from "vitest";
import { preflight } from "../../src/rules/preflight.ts";
import { settle } from "../../src/rules/settlement.ts";
import { codesOf } from "../support/client.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok } from "../support/scripted-api.ts";

const RESET = usage().credits.resetsAt;
const DISABLED = { limit: null, remaining: null, resetAt: null };

async function check(changes, args) {
  const { query, api } = await gatewayFor({ "/usage": ok(usage(changes)) });
  const fields = "fits creditsRequired costUsdReserved maxProblems obstacles { code message retryAt }";
  const answer = await query(`{ usage { id preflight(${args}) { ${fields} } } }`);
  expect(api.called()).toEqual(["/usage"]);
  return answer.errors ? answer : answer.data.usage.preflight;
}

test("0.3 credits fit three problems at 0.1, and not four", async () => {
  const changes = { credits: { available: 0.3 } };
  expect(await check(changes, "problemCount: 3")).toEqual({
    fits: true,
    creditsRequired: 0.3,
    costUsdReserved: 0.0003,
    maxProblems: 3,
    obstacles: [],
  });
  expect((await check(changes, "problemCount: 4")).obstacles).toEqual([
    { code: "NOT_ENOUGH_CREDITS", message: expect.stringMatching(/0\.4 credits.* 0\.3 /), retryAt: RESET },
  ]);
});

test("the API's float error costs no problem", async () => {
  expect(await check({ credits: { available: 0.29999999999999716 } }, "problemCount: 3")).toMatchObject({
    fits: true,
    maxProblems: 3,
  });
});

test.each([
  [10, 0, true],
  [0.5, 0, true],
  [0.4, 0, false],
  [0, 0, false],
  [10, 1, true],
  [0, 1, false],
])(
  "with %s credits held and %s blockers, settling may make room for five: %s",
  async (reserved, blockerCount, mayLift) => {
    const blockers = Array(blockerCount).fill({ code: "CREDIT_ALLOWANCE_EXHAUSTED", retryAt: RESET });
    const changes = {
      credits: { available: 0, reserved, consumed: 50 - reserved, accounted: 50 },
      availability: { canCreateRun: blockerCount === 0, blockers },
    };
    const { obstacles } = await check(changes, "problemCount: 5");
    expect(obstacles.map(({ message, retryAt }) => [/may lift.*settle/.test(message), retryAt])).toEqual(
      Array(blockerCount + 1).fill([mayLift, RESET]),
    );
  },
);

test("every obstacle is listed, with a time only where waiting helps", async () => {
  const changes = {
    quotas: { runsPerUtcDay: { used: 50, remaining: 0 }, costUsdPerUtcDay: { used: 1.99, remaining: 0.01 } },
    availability: {
      canCreateRun: false,
      blockers: [{ code: "MOON_PHASE", retryAt: "2026-10-05T11:00:00Z" }],
    },
  };
  expect(await check(changes, "problemCount: 501, solverBytes: 500001")).toMatchObject({
    fits: false,
    maxProblems: 0,
    obstacles: [
      { code: "BLOCKED", message: expect.stringContaining("moon phase"), retryAt: "2026-10-05T11:00:00Z" },
      { code: "NOT_ENOUGH_CREDITS", retryAt: null },
      { code: "RUN_QUOTA", retryAt: RESET },
      { code: "COST_QUOTA", message: expect.stringContaining("$0.0501"), retryAt: RESET },
      { code: "TOO_MANY_PROBLEMS", retryAt: null },
      { code: "SOLVER_TOO_LARGE", retryAt: null },
    ],
  });
});

test("canCreateRun false blocks, even with no blocker listed", async () => {
  const blocked = await check({ availability: { canCreateRun: false } }, "problemCount: 1");
  expect(blocked).toMatchObject({
    fits: false,
    maxProblems: 0,
    obstacles: [{ code: "BLOCKED", retryAt: null }],
  });
});

test("disabled quotas don't bind, and nothing bounds a free Run", async () => {
  const changes = {
    credits: { creditsPerProblem: 0, available: 0 },
    quotas: { runsPerUtcDay: DISABLED, costUsdPerUtcDay: DISABLED },
    constraints: { maxProblemsPerRun: null },
  };
  expect(await check(changes, "problemCount: 9999, solverBytes: 500000")).toMatchObject({
    fits: true,
    maxProblems: null,
  });
});

test.each(["problemCount: 0", "problemCount: -1", "problemCount: 1, solverBytes: -1"])(
  "%s fails only the preflight",
  async (args) => {
    const answer = await check({}, args);
    expect([codesOf(answer), answer.data]).toEqual([
      ["BAD_USER_INPUT"],
      { usage: { id: "usage", preflight: null } },
    ]);
  },
);

// Both properties compare with the same rules in whole numbers of small units.
const decimal = (units, places) => Number(`${units}e-${places}`);
const positive = (max) => fc.integer({ min: 1, max });

test("settlement agrees with integer arithmetic", () => {
  fc.assert(
    fc.property(
      fc.nat(500),
      fc.constantFrom(-1, 0, 0, 1),
      positive(5_000),
      fc.nat(400),
      (tenths, nudge, rate, held) => {
        const cost = Math.max(tenths * rate * 100 + nudge, 0);
        const expected = Math.min(Math.ceil(cost / (rate * 100)), held);
        expect(settle(decimal(cost, 9), { rate: decimal(rate, 6), held: decimal(held, 1) })).toBe(
          decimal(expected, 1),
        );
      },
    ),
    { seed: 1, numRuns: 3_000 },
  );
});

test("preflight agrees with integer arithmetic, and fits exactly up to maxProblems", () => {
  const slack = fc.integer({ min: -1, max: 1 });
  fc.assert(
    fc.property(
      positive(150),
      positive(300),
      positive(99),
      positive(150),
      positive(150),
      slack,
      (count, price, rate, byCredits, byCost, nudge) => {
        const [available, usdLeft] = [byCredits * price + nudge, byCost * price * rate + nudge];
        const snapshot = usage({
          credits: {
            creditsPerProblem: decimal(price, 2),
            available: decimal(available, 2),
            rate: decimal(rate, 4),
          },
          quotas: { costUsdPerUtcDay: { remaining: decimal(usdLeft, 6) } },
        });
        const maxProblems = Math.min(
          Math.floor(available / price),
          Math.floor(usdLeft / (price * rate)),
          100,
        );
        expect(preflight(snapshot, count)).toMatchObject({
          fits: count <= maxProblems,
          creditsRequired: decimal(count * price, 2),
          costUsdReserved: decimal(count * price * rate, 6),
          maxProblems,
        });
      },
    ),
    { seed: 2, numRuns: 2_000 },
  );
});
