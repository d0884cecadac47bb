import { badInput } from "../base/fault.ts";
import { type Obstacle, type Preflight, preflight } from "../rules/preflight.ts";
import { builder, costs, describedValues } from "./builder.ts";
import { UsageType } from "./usage.ts";

const ObstacleCodeType = builder.enumType("ObstacleCode", {
  description: "A reason why a Run would be refused.",
  values: describedValues({
    BLOCKED: "No Run of any size can be created: see `Usage.availability`.",
    NOT_ENOUGH_CREDITS: "It would hold more credits than are available.",
    RUN_QUOTA: "Today's number of Runs is used up.",
    COST_QUOTA: "The dollar value of what it would hold is more than the cost quota has left.",
    TOO_MANY_PROBLEMS: "It has more problems than one Run may.",
    SOLVER_TOO_LARGE: "Its solver is larger than a solver may be.",
  }),
});

const ObstacleType = builder.objectRef<Obstacle>("Obstacle").implement({
  description: "One thing that stands in a Run's way.",
  fields: (t) => ({
    code: t.expose("code", { type: ObstacleCodeType, description: "Which kind it is." }),
    message: t.exposeString("message", {
      description: "A sentence to show, with the numbers or the blocker.",
    }),
    retryAt: t.expose("retryAt", {
      type: "DateTime",
      nullable: true,
      description: "When it lifts. Null when that is unknown, or when waiting can't help.",
    }),
  }),
});

const PreflightType = builder.objectRef<Preflight>("Preflight").implement({
  description: "Whether a Run of a given size fits now. It reserves nothing, and the API has the last word.",
  fields: (t) => ({
    fits: t.exposeBoolean("fits", { description: "Whether there is no obstacle." }),
    creditsRequired: t.exposeFloat("creditsRequired", {
      description: "The credits that the Run would hold.",
    }),
    costUsdReserved: t.exposeFloat("costUsdReserved", {
      description: "Their value in US dollars, which counts against the daily cost quota.",
    }),
    maxProblems: t.exposeInt("maxProblems", {
      nullable: true,
      description:
        "The most problems that fit now with this solver. 0 when no Run fits; null when nothing bounds it.",
    }),
    obstacles: t.expose("obstacles", {
      type: [ObstacleType],
      description: "Every obstacle, not just the first.",
      extensions: costs({ items: () => 8 }),
    }),
  }),
});

builder.objectField(UsageType, "preflight", (t) =>
  t.field({
    type: PreflightType,
    nullable: true,
    description:
      "Checks a Run of this size against this snapshot, at no further API call. Null only with an error.",
    args: {
      problemCount: t.arg.int({
        required: true,
        description: "How many problems the Run would have, from 1.",
      }),
      solverBytes: t.arg.int({
        description: "The solver's size in UTF-8 bytes. Without it, size isn't checked.",
      }),
    },
    resolve(usage, { problemCount, solverBytes }) {
      if (problemCount < 1) throw badInput(`\`problemCount\` must be at least 1, and is ${problemCount}.`);
      if ((solverBytes ?? 0) < 0) throw badInput(`\`solverBytes\` can't be negative, and is ${solverBytes}.`);
      return preflight(usage, problemCount, solverBytes ?? 0);
    },
  }),
);
