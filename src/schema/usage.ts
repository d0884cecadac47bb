import type { Usage } from "../api/usage.ts";
import { AvailabilityType } from "./availability.ts";
import { builder, costs } from "./builder.ts";
import { CreditAllowanceType, QuotasType } from "./quota.ts";

const RunConstraintsType = builder.objectRef<Usage["constraints"]>("RunConstraints").implement({
  description: "Bounds on the size of any one Run.",
  fields: (t) => ({
    maxProblemsPerRun: t.exposeInt("maxProblemsPerRun", {
      nullable: true,
      description: "The most distinct problems in a Run. Null when no such bound is set.",
    }),
    maxSolverBytes: t.exposeInt("maxSolverBytes", { description: "The largest solver, in UTF-8 bytes." }),
  }),
});

const ActivityCountType = builder.objectRef<Usage["activity"]["runsCreated"]>("ActivityCount").implement({
  description: "A count over two spans of time.",
  fields: (t) => ({
    total: t.exposeInt("total", { description: "Over the account's whole life." }),
    last30Days: t.exposeInt("last30Days", { description: "Since `last30DaysStartedAt`." }),
  }),
});

const ActivityType = builder.objectRef<Usage["activity"]>("Activity").implement({
  description:
    "What the account has run, from the website and the API alike. Platform benchmarks don't count.",
  fields: (t) => ({
    runsCreated: t.expose("runsCreated", {
      type: ActivityCountType,
      description: "Runs, however they ended.",
    }),
    problemsIncluded: t.expose("problemsIncluded", {
      type: ActivityCountType,
      description: "Problems in those Runs.",
    }),
    last30DaysStartedAt: t.expose("last30DaysStartedAt", {
      type: "DateTime",
      description: "The first moment of the rolling 30 days.",
    }),
  }),
});

export const UsageType = builder.objectRef<Usage>("Usage").implement({
  description:
    "The account's credits, quotas and standing, shared by all its keys. " +
    "It is advice: the API checks again when a Run is created.",
  fields: (t) => ({
    id: t.id({
      description:
        "Always `usage`, so that client caches merge every answer about it. Reset them when the key changes.",
      resolve: () => "usage",
    }),
    credits: t.expose("credits", { type: CreditAllowanceType, description: "Today's credits." }),
    quotas: t.expose("quotas", { type: QuotasType, description: "Daily limits that apply besides credits." }),
    constraints: t.expose("constraints", { type: RunConstraintsType, description: "Bounds on one Run." }),
    availability: t.expose("availability", {
      type: AvailabilityType,
      description: "Whether any Run can start.",
    }),
    activity: t.expose("activity", { type: ActivityType, description: "Counts of past Runs." }),
    updatedAt: t.expose("updatedAt", { type: "DateTime", description: "When the API took this snapshot." }),
  }),
});

builder.queryField("usage", (t) =>
  t.field({
    type: UsageType,
    nullable: true,
    description: "Your credits and quotas, always fresh from the API. Null only with an error.",
    extensions: costs({ calls: 1 }),
    resolve: (_, _args, { loaders }) => loaders.usage(),
  }),
);
