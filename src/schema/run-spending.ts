import type { Run } from "../api/run.ts";
import { chargeSoFar } from "../rules/settlement.ts";
import { builder } from "./builder.ts";

export const RunCreditsType = builder.objectRef<Run>("RunCredits").implement({
  description: "A Run holds credits when it is created, and is charged at most that many when it ends.",
  fields: (t) => ({
    rate: t.float({
      description: "US dollars per credit, fixed at creation. Divide a cost by it.",
      resolve: ({ credits }) => credits.rate,
    }),
    held: t.float({
      description: "Credits reserved at creation: the most that the Run can cost.",
      resolve: ({ credits }) => credits.held,
    }),
    charged: t.float({
      nullable: true,
      description: "The final charge. Null until settled.",
      resolve: ({ credits }) => credits.charged,
    }),
    chargeSoFar: t.float({
      description:
        "`charged` once settled. Before that, what settling now would charge: " +
        "the cost over `rate`, rounded up to 0.1 credit, and at most `held`.",
      resolve: chargeSoFar,
    }),
  }),
});

const MarathonUsageType = builder
  .objectRef<NonNullable<Run["usage"]["marathon"]>>("MarathonUsage")
  .implement({
    description: "How much of its budgets a Marathon Run has used.",
    fields: (t) => ({
      wallSeconds: t.exposeFloat("wallSeconds", {
        nullable: true,
        description: "The solver's wall time in seconds. Null until measured.",
      }),
      tokensUsed: t.expose("tokensUsed", {
        type: "SafeInt",
        nullable: true,
        description: "Tokens taken from the budget. Null until measured.",
      }),
    }),
  });

export const RunUsageType = builder.objectRef<Run["usage"]>("RunUsage").implement({
  description: "What a Run has used. The numbers grow while it runs and are final once it settles.",
  fields: (t) => ({
    llmCalls: t.exposeInt("llmCalls", { description: "Calls to models." }),
    promptTokens: t.expose("promptTokens", { type: "SafeInt", description: "Tokens sent to models." }),
    completionTokens: t.expose("completionTokens", {
      type: "SafeInt",
      description: "Tokens that models wrote.",
    }),
    judgeCalls: t.exposeInt("judgeCalls", { description: "Calls to the Lean judge." }),
    costUsd: t.exposeFloat("costUsd", { description: "The cost of the model calls, in US dollars." }),
    marathon: t.expose("marathon", {
      type: MarathonUsageType,
      nullable: true,
      description: "Use of the Marathon budgets. Null for a Solo Run.",
    }),
  }),
});
