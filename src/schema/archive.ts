import type { ArchiveStatus } from "../loaders/scan/cost.ts";
import { builder, costs } from "./builder.ts";
import { SCAN_COST } from "./solver.ts";

const ArchiveType = builder.objectRef<ArchiveStatus>("Archive").implement({
  description:
    "How much of your history the gateway holds. Once it holds all of it, any question about it costs one API call.",
  fields: (t) => ({
    runsRead: t.exposeInt("runsRead", {
      description:
        "The finished Runs that it holds with their results, and the active Runs that it has seen.",
    }),
    runsTotal: t.exposeInt("runsTotal", {
      description:
        "The Runs in your history. Until all of that has been listed, it is usage's count of Runs created.",
    }),
    callsToComplete: t.exposeInt("callsToComplete", {
      description:
        "About how many API calls `syncArchive` would take to read the rest, erring high. 0 when complete.",
    }),
    isComplete: t.exposeBoolean("isComplete", { description: "Whether every Run has been listed and read." }),
  }),
});

builder.queryField("archive", (t) =>
  t.field({
    type: ArchiveType,
    nullable: true,
    description:
      "What is archived, and what the rest would cost. It takes at most two calls. Null only with an error.",
    extensions: costs({ ...SCAN_COST, calls: 2 }),
    resolve: (_, _args, { loaders }) => loaders.account.status(),
  }),
);

builder.subscriptionField("syncArchive", (t) =>
  t.field({
    type: ArchiveType,
    description:
      "Lists the whole history again, drops Runs that have been removed, and reads all that is missing. It reports " +
      "after each step, and then completes. It waits for the call budget to reset rather than spend its last fifth.",
    subscribe: (_, _args, { loaders }) => loaders.syncArchive(),
    resolve: (status) => status,
  }),
);
