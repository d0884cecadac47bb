import type { Blocker, Usage } from "../api/usage.ts";
import { BLOCKER_REASONS } from "../rules/blockers.ts";
import { builder, costs, describedValues } from "./builder.ts";

const BlockerCodeType = builder.enumType("BlockerCode", {
  description: "A reason why no Run can be created.",
  values: describedValues({
    ...BLOCKER_REASONS,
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
