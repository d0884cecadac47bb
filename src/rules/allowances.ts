import type Big from "big.js";
import type { Quota, Usage } from "../api/usage.ts";
import { amount } from "./decimal.ts";

/** A daily allowance of credits or of dollars, from which a Run reserves a share for each problem. */
export interface Allowance {
  limit: Big;
  left: Big;
  perProblem: Big;
  /** What would be left if every active Run settled for nothing. */
  leftAtBest: Big;
  resetsAt: string | null;
}

export function remainingOf({ used, remaining }: Quota, limit: number): Big {
  return amount(Math.max(remaining ?? limit - used, 0));
}

export function allowancesOf({ credits, quotas }: Usage): { credits: Allowance; dollars?: Allowance } {
  const perProblem = amount(credits.creditsPerProblem);
  const cost = quotas.costUsdPerUtcDay;
  const inCredits = {
    limit: amount(credits.dailyAllowance),
    left: amount(Math.max(credits.available, 0)),
    perProblem,
    leftAtBest: amount(
      Math.min(credits.available + credits.reserved, credits.dailyAllowance - credits.consumed),
    ),
    resetsAt: credits.resetsAt,
  };
  if (cost.limit === null) return { credits: inCredits };
  const dollars = {
    limit: amount(cost.limit),
    left: remainingOf(cost, cost.limit),
    perProblem: perProblem.times(credits.rate),
    leftAtBest: amount(cost.limit - cost.used + credits.reserved * credits.rate),
    resetsAt: cost.resetAt,
  };
  return { credits: inCredits, dollars };
}

/** `retryAt` is the daily reset, but a Run is often charged less than it holds, and within minutes. */
export function hopeFor(allowance: Allowance | undefined, problemCount: number): string {
  const needed = allowance?.perProblem.times(problemCount);
  return allowance && needed?.gt(allowance.left) && needed.lte(allowance.leftAtBest)
    ? " Active Runs hold what is missing, so this may lift before the reset, when they settle."
    : "";
}
