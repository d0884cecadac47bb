import { HISTORY_PAGE_SIZE } from "../api/lists.ts";
import { cleanId } from "../api/resource.ts";
import { HistoryFeed } from "../caller/watch/history-feed.ts";
import { Mailbox } from "../caller/watch/mailbox.ts";
import { runTopic, type Topic, usageTopic } from "../caller/watch/topics.ts";
import { builder, UNVERIFIED } from "./builder.ts";
import type { Context } from "./context.ts";
import { costs, type Need } from "./field-cost.ts";
import { historyConnection, historyPages, RunConnectionType } from "./history.ts";
import { Loaders } from "./loaders/loaders.ts";
import { RunType } from "./run.ts";
import { UsageType } from "./usage.ts";

// A stream lasts for hours, so nothing here holds on to the loaders of its first event: it asks the context.
function follow<State>(
  context: Context,
  topic: Topic<State>,
  read: () => Promise<State>,
  readsResults = false,
) {
  const { caller, cancellation: until } = context.loaders.operation;
  const mailbox = new Mailbox<State>();
  until.onCancel(() => mailbox.close());
  const readFirst = () =>
    read().catch((error: unknown) => {
      // If the stream goes on, its first event must not meet this failure again.
      context.loaders.forget();
      throw error;
    });
  return mailbox.drain(() => caller().watchers.follow(mailbox, { topic, readFirst, until, readsResults }));
}

function followHistory(context: Context, size: number, needs: ReadonlySet<Need>) {
  const { operation } = context.loaders;
  // The event that follows reads the results.
  const parts = [...needs].filter((need) => need !== "results");
  const readRuns = (runIds: string[]) => {
    const { reads, runs } = new Loaders(operation);
    reads.noteKeyAccepted();
    runs.noteListed(runIds);
    return runIds.map((runId) => runs.load(runId, parts));
  };
  return new HistoryFeed(operation.caller(), {
    size,
    until: operation.cancellation,
    readsResults: needs.has("results"),
    readPage: () => context.loaders.history(size),
    readUsage: () => context.loaders.usage(),
    readRuns: needs.has("summary") ? readRuns : undefined,
  }).states();
}

/** The API has just sent this state to this key, so the event may use what is kept with no further call. */
function fromTheApi<State>(state: State, _args: unknown, { loaders }: Context): State {
  loaders.reads.noteKeyAccepted();
  return state;
}

builder.subscriptionFields((t) => ({
  runUpdated: t.field({
    type: RunType,
    description:
      "The Run now, then after each change. It completes once the Run is finished and settled, " +
      "or five minutes after it finished. A missing Run ends it with NOT_FOUND.",
    args: { id: t.arg.id({ required: true, description: "The Run's id." }) },
    subscribe(_, { id }, context, info) {
      const runId = cleanId(id, "A Run id");
      const readsResults = context.loaders.needsAt(info).has("results");
      return follow(context, runTopic(runId), () => context.loaders.run(runId, info), readsResults);
    },
    resolve: fromTheApi,
  }),
  usageUpdated: t.field({
    type: UsageType,
    description:
      "Usage now, then after each change. The mere passing of time is no change. It never completes.",
    extensions: costs({ calls: 1 }),
    subscribe: (_, _args, context) => follow(context, usageTopic, () => context.loaders.usage()),
    resolve: fromTheApi,
  }),
  runsUpdated: t.field({
    type: RunConnectionType,
    description: `The first page of \`runs\`: now, then whenever it or a Run on it differs. It never completes. ${UNVERIFIED}`,
    args: { first: historyPages.args(t.arg).first },
    extensions: costs({ calls: 2, pageSize: historyPages.size }),
    subscribe(_, args, context, info) {
      const size = Math.min(historyPages.checked(args).first, HISTORY_PAGE_SIZE);
      return followHistory(context, size, context.loaders.needsAt(info));
    },
    resolve: (state, args, context) =>
      historyConnection(fromTheApi(state, args, context), historyPages.size(args)),
  }),
}));
