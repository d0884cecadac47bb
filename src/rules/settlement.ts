import { divideUpToTenth } from "./decimal.ts";

/** The credits charged for `costUsd`: the cost over the rate, rounded up to a tenth, and at most what is held. */
export function settle(costUsd: number, { rate, held }: { rate: number; held: number }): number {
  return Math.min(divideUpToTenth(costUsd, rate), held);
}
