import type { Run } from "../api/run.ts";
import { builder } from "./builder.ts";

export const RunProgressType = builder.objectRef<Run["progress"]>("RunProgress").implement({
  description: "How many of a Run's problems have an outcome. A failed or cancelled Run can end short.",
  fields: (t) => ({
    completedProblems: t.exposeInt("completedProblems", {
      description: "Problems with an outcome of any kind.",
    }),
    totalProblems: t.exposeInt("totalProblems", { description: "Problems in the Run." }),
    fraction: t.float({
      description: "Completed over total, from 0 to 1. It is 0 when the Run has no problems.",
      resolve: ({ completedProblems, totalProblems }) =>
        totalProblems > 0 ? Math.min(completedProblems / totalProblems, 1) : 0,
    }),
  }),
});

export const OutcomeSummaryType = builder.objectRef<Run["summary"]>("OutcomeSummary").implement({
  description: "A Run's completed problems by outcome. The four counts add up to `completedProblems`.",
  fields: (t) => ({
    accepted: t.exposeInt("accepted", { description: "The judge accepted both the answer and its proof." }),
    rejected: t.exposeInt("rejected", {
      description: "The solver answered, but wrongly, unreadably, incompletely or against the proof policy.",
    }),
    errors: t.exposeInt("errors", {
      description: "The solver, a model, the sandbox or the judge broke down.",
    }),
    notAttempted: t.exposeInt("notAttempted", {
      description: "A Marathon ended with no answer for them. Always 0 in a Solo Run.",
    }),
    acceptanceRate: t.float({
      nullable: true,
      description: "Accepted over completed, from 0 to 1. Null before the first outcome.",
      resolve({ accepted, rejected, errors, notAttempted }) {
        const completed = accepted + rejected + errors + notAttempted;
        return completed > 0 ? accepted / completed : null;
      },
    }),
  }),
});

export const RunFailureType = builder.objectRef<NonNullable<Run["failure"]>>("RunFailure").implement({
  description: "What stopped a whole Run. A single problem's trouble is in its result.",
  fields: (t) => ({
    code: t.exposeString("code", { description: "The API's code for the failure, for programs." }),
    message: t.exposeString("message", { description: "The API's explanation, for people." }),
    retryable: t.exposeBoolean("retryable", {
      description: "Whether a new Run with the same inputs might work.",
    }),
  }),
});
