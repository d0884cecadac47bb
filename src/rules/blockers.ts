import type { Blocker } from "../api/usage.ts";

export const BLOCKER_REASONS = {
  ACCOUNT_DISABLED: "This account is barred from practice Runs.",
  NOT_ENROLLED: "This account must enrol in Stage 2 first.",
  PLAYGROUND_READ_ONLY: "The Playground takes no new Runs: it is read-only.",
  NO_MODELS_AVAILABLE: "There is no model to run against.",
  CREDIT_ALLOWANCE_EXHAUSTED: "Too few credits are left for even the smallest Run.",
  RUN_QUOTA_EXCEEDED: "Today's number of Runs is used up.",
  COST_QUOTA_EXCEEDED: "Today's dollar quota is used up.",
  PLATFORM_CAPACITY_EXCEEDED: "The platform as a whole is full.",
};

/** A sentence for people. A code that we don't know is spelt out as words. */
export function reasonFor({ code, rawCode }: Blocker): string {
  if (code !== "UNKNOWN") return BLOCKER_REASONS[code];
  return `The Playground is not accepting new Runs: ${rawCode.toLowerCase().replaceAll("_", " ")}.`;
}
