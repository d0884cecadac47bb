import type { Blocker, Usage } from "../api/usage.ts";
import { builder, describedValues } from "./builder.ts";
import { costs } from "./field-cost.ts";

const BlockerCodeType = builder.enumType("BlockerCode", {
  description: "A reason why no Run can be created.",
  values: describedValues({
    ACCOUNT_DISABLED: "This account is barred from practice Runs.",
    NOT_ENROLLED: "This account must enrol in Stage 2 first.",
    PLAYGROUND_READ_ONLY: "The Playground can be read, but takes no new Runs.",
    NO_MODELS_AVAILABLE: "There is no model to run against.",
    CREDIT_ALLOWANCE_EXHAUSTED: "Too few credits are left for even the smallest Run.",
    RUN_QUOTA_EXCEEDED: "Today's number of Runs is used up.",
    COST_QUOTA_EXCEEDED: "Today's dollar quota is used up.",
    PLATFORM_CAPACITY_EXCEEDED: "The platform as a whole is full.",
    UNKNOWN: "A reason newer than this gateway: see `rawCode`.",
  }),
});

const BlockerType = builder.objectRef<Blocker>("Blocker").implement({
  description: "A condition that stops every new Run, whatever its size.",
  fields: (t) => ({
    code: t.expose("code", { type: BlockerCodeType, description: "Which condition it is." }),
    rawCode: t.exposeString("rawCode", {
      description: "The code as the API sent it, also when `code` is `UNKNOWN`.",
    }),
    retryAt: t.expose("retryAt", {
      type: "DateTime",
      nullable: true,
      description: "When it should lift. Null when the API can't say.",
    }),
  }),
});

export const AvailabilityType = builder.objectRef<Usage["availability"]>("Availability").implement({
  description: "Whether the account may create Runs at all.",
  fields: (t) => ({
    canCreateRun: t.exposeBoolean("canCreateRun", {
      description:
        "False when every Run would be refused. To ask about a Run of a given size, use `preflight`.",
    }),
    blockers: t.expose("blockers", {
      type: [BlockerType],
      description: "The reasons. It can be empty although `canCreateRun` is false.",
      extensions: costs({ items: () => 8 }),
    }),
  }),
});
