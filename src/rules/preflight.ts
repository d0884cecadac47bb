import type { Blocker, Usage } from "../api/usage.ts";
import { type Allowance, allowancesOf, hopeFor, remainingOf } from "./allowances.ts";
import { reasonFor } from "./blockers.ts";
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
  const { quotas, constraints } = usage;
  const runs = quotas.runsPerUtcDay;
  const { credits, dollars } = allowancesOf(usage);
  const creditsRequired = credits.perProblem.times(problemCount);
  const costUsdReserved = creditsRequired.times(usage.credits.rate);

  const bounds: Bound[] = [
    ...blockers(usage, { CREDIT_ALLOWANCE_EXHAUSTED: credits, COST_QUOTA_EXCEEDED: dollars }),
    boundOf(
      "NOT_ENOUGH_CREDITS",
      credits,
      problemCount,
      `This Run reserves ${creditsRequired.toFixed()} credits, and ${credits.left.toFixed()} of ` +
        `today's ${credits.limit.toFixed()} are available.`,
    ),
    {
      code: "RUN_QUOTA",
      maxProblems: runs.limit === null || remainingOf(runs, runs.limit).gte(1) ? Infinity : 0,
      message: `${runs.used} of today's ${runs.limit} Runs have been created.`,
      retryAt: runs.limit ? runs.resetAt : null,
    },
    boundOf(
      "COST_QUOTA",
      dollars,
      problemCount,
      `This Run reserves $${costUsdReserved.toFixed()}, and $${dollars?.left.toFixed()} of ` +
        `today's $${dollars?.limit.toFixed()} cost quota is left.`,
    ),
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

function blockers({ availability }: Usage, allowances: Partial<Record<Blocker["code"], Allowance>>): Bound[] {
  const blocked = (message: string, retryAt: string | null): Bound => ({
    code: "BLOCKED",
    maxProblems: 0,
    message,
    retryAt,
  });
  if (!availability.canCreateRun && availability.blockers.length === 0) {
    return [blocked("The Playground is not accepting new Runs, and gives no reason.", null)];
  }
  return availability.blockers.map((blocker) =>
    blocked(reasonFor(blocker) + hopeFor(allowances[blocker.code], 1), blocker.retryAt),
  );
}

function boundOf(
  code: Obstacle["code"],
  allowance: Allowance | undefined,
  problemCount: number,
  message: string,
): Bound {
  if (!allowance || allowance.perProblem.eq(0))
    return { code, maxProblems: Infinity, message, retryAt: null };
  const { limit, left, perProblem, resetsAt } = allowance;
  return {
    code,
    maxProblems: divideDownToWhole(left, perProblem),
    message: message + hopeFor(allowance, problemCount),
    retryAt: perProblem.times(problemCount).lte(limit) ? resetsAt : null,
  };
}
