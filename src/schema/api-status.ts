import { type Cancellation, sleep } from "../base/cancellation.ts";
import type { Caller } from "../caller/caller.ts";
import { builder } from "./builder.ts";

const SHORTEST_GAP_MS = 1_000;

type ApiStatus = ReturnType<Caller["status"]>;

const ApiStatusType = builder.objectRef<ApiStatus>("ApiStatus").implement({
  description: "The key's standing with the API, as far as this gateway has heard. Knowing it costs no call.",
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
      description: "Set while those polls fail, so that a page can say that it is stale.",
    }),
  }),
});

// Time alone changes a status, as when a window ends, so it is looked at and not listened to.
async function* changesOf(caller: Caller, until: Cancellation): AsyncGenerator<ApiStatus> {
  for (let last = ""; ; await sleep(SHORTEST_GAP_MS, until)) {
    const status = caller.status();
    const fingerprint = JSON.stringify(status);
    if (fingerprint !== last) yield status;
    last = fingerprint;
  }
}

builder.queryField("apiStatus", (t) =>
  t.field({
    type: ApiStatusType,
    nullable: true,
    description: "It makes no call, so it also answers when the budget is spent. Null only with an error.",
    resolve: (_, _args, { loaders }) => loaders.operation.caller().status(),
  }),
);

builder.subscriptionField("apiStatusUpdated", (t) =>
  t.field({
    type: ApiStatusType,
    description: "The status now, then after each change, at most once a second. It polls nothing itself.",
    subscribe: (_, _args, { loaders: { operation } }) =>
      changesOf(operation.caller(), operation.cancellation),
    resolve: (status) => status,
  }),
);
