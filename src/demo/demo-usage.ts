import Big from "big.js";
import { sum } from "../rules/decimal.ts";
import { CREDITS_PER_PROBLEM, type DemoRun, iso, RATE, stateAt } from "./demo-run.ts";

const DAY_MS = 86_400_000;
const DAILY_ALLOWANCE = 50;
const RUNS_PER_DAY = 50;
const USD_PER_DAY = 2;

const left = (limit: number, used: Big) => Math.max(Big(limit).minus(used).toNumber(), 0);

export const startOfDay = (time: number) => time - (time % DAY_MS);

/** The account's usage, worked out from its Runs by the documented rules. */
export function usageAt(runs: DemoRun[], now: number, isReadOnly: boolean) {
  const dayStart = startOfDay(now);
  const resetsAt = iso(dayStart + DAY_MS);
  const today = runs.filter((run) => run.createdAt >= dayStart).map((run) => stateAt(run, now));
  const settled = today.filter(({ credits }) => credits.charged !== null);
  const reserved = sum(today.map(({ credits }) => (credits.charged === null ? credits.held : 0)));
  const consumed = sum(settled.map(({ credits }) => credits.charged ?? 0));
  const accounted = reserved.plus(consumed);
  const available = left(DAILY_ALLOWANCE, accounted);

  const quota = (limit: number, used: Big) => ({
    limit,
    used: used.toNumber(),
    remaining: left(limit, used),
    resetAt: resetsAt,
  });
  const runsPerUtcDay = quota(RUNS_PER_DAY, Big(today.length));
  const costUsdPerUtcDay = quota(
    USD_PER_DAY,
    reserved.times(RATE).plus(sum(settled.map(({ usage }) => usage.costUsd))),
  );
  const untilReset = [
    ...(available < CREDITS_PER_PROBLEM ? ["CREDIT_ALLOWANCE_EXHAUSTED"] : []),
    ...(runsPerUtcDay.remaining === 0 ? ["RUN_QUOTA_EXCEEDED"] : []),
  ].map((code) => ({ code, retryAt: resetsAt }));
  const blockers = [...(isReadOnly ? [{ code: "PLAYGROUND_READ_ONLY", retryAt: null }] : []), ...untilReset];

  const recent = runs.filter((run) => run.createdAt >= now - 30 * DAY_MS);
  const problemsIn = (some: DemoRun[]) => some.reduce((count, run) => count + run.problems.length, 0);
  return {
    credits: {
      policy: "daily_quota",
      currency: "credit",
      rate: RATE,
      creditsPerProblem: CREDITS_PER_PROBLEM,
      dailyAllowance: DAILY_ALLOWANCE,
      available,
      reserved: reserved.toNumber(),
      consumed: consumed.toNumber(),
      accounted: accounted.toNumber(),
      periodStartedAt: iso(dayStart),
      resetsAt,
    },
    quotas: { runsPerUtcDay, costUsdPerUtcDay },
    constraints: { maxProblemsPerRun: 100, maxSolverBytes: 500_000 },
    availability: { canCreateRun: blockers.length === 0, blockers },
    activity: {
      runsCreated: { total: runs.length, last30Days: recent.length },
      problemsIncluded: { total: problemsIn(runs), last30Days: problemsIn(recent) },
      last30DaysStartedAt: iso(now - 30 * DAY_MS),
    },
    updatedAt: iso(now),
  };
}
