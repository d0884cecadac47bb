import type { Quota, Usage } from "../api/usage.ts";
import { builder } from "./builder.ts";

export const CreditAllowanceType = builder.objectRef<Usage["credits"]>("CreditAllowance").implement({
  description:
    "Credits for the current UTC day. They don't carry over, and a Run counts against the day it was created on.",
  fields: (t) => ({
    policy: t.exposeString("policy", { description: "How credits are granted: `daily_quota`." }),
    currency: t.exposeString("currency", { description: "The unit of the amounts here: `credit`." }),
    rate: t.exposeFloat("rate", { description: "US dollars per credit. It is not the price of a problem." }),
    creditsPerProblem: t.exposeFloat("creditsPerProblem", {
      description: "What a new Run holds for each problem.",
    }),
    dailyAllowance: t.exposeFloat("dailyAllowance", { description: "The day's credits in all." }),
    available: t.exposeFloat("available", { description: "What new Runs can still hold. Never below 0." }),
    reserved: t.exposeFloat("reserved", { description: "Held by today's Runs that are still active." }),
    consumed: t.exposeFloat("consumed", { description: "Charged for today's Runs that have settled." }),
    accounted: t.exposeFloat("accounted", { description: "`reserved` and `consumed` together." }),
    periodStartedAt: t.expose("periodStartedAt", { type: "DateTime", description: "When this day began." }),
    resetsAt: t.expose("resetsAt", {
      type: "DateTime",
      description: "When the next day's allowance begins.",
    }),
  }),
});

const QuotaType = builder.objectRef<Quota>("Quota").implement({
  description: "One daily limit. When it is disabled, only `used` is set.",
  fields: (t) => ({
    limit: t.exposeFloat("limit", { nullable: true, description: "The day's limit. Null when disabled." }),
    used: t.exposeFloat("used", { description: "Today's use, counted even when the quota is disabled." }),
    remaining: t.exposeFloat("remaining", {
      nullable: true,
      description: "What is left today, never below 0. Null when disabled.",
    }),
    resetAt: t.expose("resetAt", {
      type: "DateTime",
      nullable: true,
      description: "When the count starts again. Null when disabled.",
    }),
  }),
});

export const QuotasType = builder.objectRef<Usage["quotas"]>("Quotas").implement({
  description: "Daily limits on creating Runs. Each applies on its own.",
  fields: (t) => ({
    runsPerUtcDay: t.expose("runsPerUtcDay", {
      type: QuotaType,
      description: "In Runs created. One that later fails or is cancelled still counts.",
    }),
    costUsdPerUtcDay: t.expose("costUsdPerUtcDay", {
      type: QuotaType,
      description: "In US dollars: the value of what active Runs hold, plus the cost of finished ones.",
    }),
  }),
});
