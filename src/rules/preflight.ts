import Big from "big.js";
import type { Quota, Usage } from "../api/usage.ts";
import { divideDownToWhole } from "./decimal.ts";

const MAX_INT32 = 2 ** 31 - 1;

export interface Obstacle {
  code:
    | "BLOCKED"
    | "NOT_ENOUGH_CREDITS"
    | "RUN_QUOTA"
    | "COST_QUOTA"
    | "TOO_MANY_PROBLEMS"
    | "SOLVER_TOO_LARGE";
  message: string;
  retryAt: string | null;
}

export interface Preflight {
  fits: boolean;
  creditsRequired: number;
  costUsdReserved: number;
  maxProblems: number | null;
  obstacles: Obstacle[];
}

/** One condition on a new Run: it stands in the way of any Run with more than `maxProblems`. */
interface Bound extends Obstacle {
  maxProblems: number;
}

export function preflight(usage: Usage, problemCount: number, solverBytes = 0): Preflight {
  const { credits, quotas, constraints } = usage;
  const creditsRequired = Big(credits.creditsPerProblem).times(problemCount);
  const costUsdReserved = creditsRequired.times(credits.rate);
  const runsLeft = remainingOf(quotas.runsPerUtcDay);
  const usdLeft = remainingOf(quotas.costUsdPerUtcDay);

  const bounds: Bound[] = [
    ...blockers(usage),
    {
      code: "NOT_ENOUGH_CREDITS",
      maxProblems: affordable(credits.available, Big(credits.creditsPerProblem)),
      message:
        `This Run reserves ${creditsRequired.toFixed()} credits, and ${credits.available} of ` +
        `today's ${credits.dailyAllowance} are available.`,
      retryAt: creditsRequired.lte(credits.dailyAllowance) ? credits.resetsAt : null,
    },
    {
      code: "RUN_QUOTA",
      maxProblems: runsLeft >= 1 ? Infinity : 0,
      message: `${quotas.runsPerUtcDay.used} of today's ${quotas.runsPerUtcDay.limit} Runs have been created.`,
      retryAt: resetThatHelps(quotas.runsPerUtcDay, Big(1)),
    },
    {
      code: "COST_QUOTA",
      maxProblems: affordable(usdLeft, Big(credits.creditsPerProblem).times(credits.rate)),
      message:
        `This Run reserves $${costUsdReserved.toFixed()}, and $${usdLeft} of ` +
        `today's $${quotas.costUsdPerUtcDay.limit} cost quota is left.`,
      retryAt: resetThatHelps(quotas.costUsdPerUtcDay, costUsdReserved),
    },
    {
      code: "TOO_MANY_PROBLEMS",
      maxProblems: constraints.maxProblemsPerRun ?? Infinity,
      message: `This Run has ${problemCount} problems, and one Run may have ${constraints.maxProblemsPerRun}.`,
      retryAt: null,
    },
    {
      code: "SOLVER_TOO_LARGE",
      maxProblems: solverBytes <= constraints.maxSolverBytes ? Infinity : 0,
      message: `The solver is ${solverBytes} bytes, and may be ${constraints.maxSolverBytes}.`,
      retryAt: null,
    },
  ];

  const obstacles = bounds.filter((bound) => problemCount > bound.maxProblems);
  const maxProblems = Math.min(...bounds.map((bound) => bound.maxProblems));
  return {
    fits: obstacles.length === 0,
    creditsRequired: creditsRequired.toNumber(),
    costUsdReserved: costUsdReserved.toNumber(),
    maxProblems: maxProblems === Infinity ? null : Math.min(maxProblems, MAX_INT32),
    obstacles,
  };
}

function blockers({ availability }: Usage): Bound[] {
  const blocked = (message: string, retryAt: string | null): Bound => ({
    code: "BLOCKED",
    maxProblems: 0,
    message,
    retryAt,
  });
  if (!availability.canCreateRun && availability.blockers.length === 0) {
    return [blocked("The Playground is not accepting new Runs, and gives no reason.", null)];
  }
  return availability.blockers.map(({ rawCode, retryAt }) =>
    blocked(`The Playground is not accepting new Runs: ${rawCode}.`, retryAt),
  );
}

function remainingOf({ limit, used, remaining }: Quota): number {
  return limit === null ? Infinity : (remaining ?? Big(limit).minus(used).toNumber());
}

function affordable(left: number, perProblem: Big): number {
  return left === Infinity || perProblem.eq(0) ? Infinity : divideDownToWhole(Math.max(left, 0), perProblem);
}

function resetThatHelps({ limit, resetAt }: Quota, needed: Big): string | null {
  return limit !== null && needed.lte(limit) ? resetAt : null;
}
