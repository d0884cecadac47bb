import { amount, divideUpToTenth } from "./decimal.ts";

export interface ChargedRun {
  credits: { rate: number; held: number; charged: number | null };
  usage: { costUsd: number };
}

/** The credits charged for `costUsd`: the cost over the rate, rounded up to a tenth, and at most what is held. */
export function settle(costUsd: number, { rate, held }: { rate: number; held: number }): number {
  // However small, a cost is charged.
  const cost = amount(costUsd).toNumber() || costUsd;
  return Math.min(divideUpToTenth(cost, rate), amount(held).toNumber());
}

/** The final charge once there is one. Before that, what settling now would charge. */
export function chargeSoFar({ credits, usage }: ChargedRun): number {
  return credits.charged ?? settle(usage.costUsd, credits);
}
