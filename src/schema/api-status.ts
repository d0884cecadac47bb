import type { ApiStatus } from "../loaders/feeds.ts";
import { builder } from "./builder.ts";

const ApiStatusType = builder.objectRef<ApiStatus>("ApiStatus").implement({
  description:
    "The key's call budget and the state of its subscriptions, as far as this gateway knows. It costs no call.",
  fields: (t) => ({
    callLimit: t.exposeInt("callLimit", {
      nullable: true,
      description: "The calls in one window. Null until the API has sent its rate-limit headers.",
    }),
    callsRemaining: t.exposeInt("callsRemaining", {
      nullable: true,
      description: "The calls left in this window. Null until the API has sent its rate-limit headers.",
    }),
    resetsAt: t.expose("resetsAt", {
      type: "DateTime",
      nullable: true,
      description:
        "When this window ends. Null until the API has said, and again from then until its next answer.",
    }),
    nextPollAt: t.expose("nextPollAt", {
      type: "DateTime",
      nullable: true,
      description: "The soonest poll of this key's subscriptions. Null when there is none.",
    }),
    failingSince: t.expose("failingSince", {
      type: "DateTime",
      nullable: true,
      description:
        "Set while something that this key's subscriptions show is stale: a read is failing, " +
        "or the call budget has put off a poll by more than a minute.",
    }),
  }),
});

builder.queryField("apiStatus", (t) =>
  t.field({
    type: ApiStatusType,
    nullable: true,
    description: "It makes no call, so it also answers when the budget is spent. Null only with an error.",
    resolve: (_, _args, { loaders }) => loaders.feeds.status(),
  }),
);

builder.subscriptionField("apiStatusUpdated", (t) =>
  t.field({
    type: ApiStatusType,
    description: "The status now, then after each change, at most once a second. It polls nothing itself.",
    subscribe: (_, _args, { loaders }) => loaders.feeds.statusChanges(),
    resolve: (status) => status,
  }),
);
