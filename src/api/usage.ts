import { z } from "zod";
import type { Resource } from "./resource.ts";
import { dataDecoder, knownOrUnknown, timestamp } from "./shapes.ts";

const blockerCode = knownOrUnknown([
  "ACCOUNT_DISABLED",
  "NOT_ENROLLED",
  "PLAYGROUND_READ_ONLY",
  "NO_MODELS_AVAILABLE",
  "CREDIT_ALLOWANCE_EXHAUSTED",
  "RUN_QUOTA_EXCEEDED",
  "COST_QUOTA_EXCEEDED",
  "PLATFORM_CAPACITY_EXCEEDED",
]);

const blocker = z
  .object({ code: z.string(), retryAt: timestamp.nullable().default(null) })
  .transform(({ code, retryAt }) => ({ code: blockerCode(code), rawCode: code, retryAt }));

const quota = z.object({
  limit: z.number().nullable().default(null),
  used: z.number(),
  remaining: z.number().nullable().default(null),
  resetAt: timestamp.nullable().default(null),
});

const activityCount = z.object({ total: z.int32(), last30Days: z.int32() });

export const usageShape = z.object({
  credits: z.object({
    policy: z.string(),
    currency: z.string(),
    rate: z.number().positive(),
    creditsPerProblem: z.number().nonnegative(),
    dailyAllowance: z.number(),
    available: z.number(),
    reserved: z.number(),
    consumed: z.number(),
    accounted: z.number(),
    periodStartedAt: timestamp,
    resetsAt: timestamp,
  }),
  quotas: z.object({ runsPerUtcDay: quota, costUsdPerUtcDay: quota }),
  constraints: z.object({ maxProblemsPerRun: z.int32().nullable().default(null), maxSolverBytes: z.int32() }),
  availability: z.object({ canCreateRun: z.boolean(), blockers: z.array(blocker) }),
  activity: z.object({
    runsCreated: activityCount,
    problemsIncluded: activityCount,
    last30DaysStartedAt: timestamp,
  }),
  updatedAt: timestamp,
});

export type Usage = z.output<typeof usageShape>;
export type Quota = z.output<typeof quota>;
export type Blocker = z.output<typeof blocker>;

export const usageResource: Resource<Usage> = {
  route: "usage",
  path: "/usage",
  decode: dataDecoder(usageShape),
};
