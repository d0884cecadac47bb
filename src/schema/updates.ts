import { HISTORY_PAGE_SIZE } from "../api/lists.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import { historyConnection, historyPages, RunConnectionType } from "./history.ts";
import { RunType } from "./run.ts";
import { UsageType } from "./usage.ts";

builder.subscriptionFields((t) => ({
  runUpdated: t.field({
    type: RunType,
    description:
      "The Run now, then after each change. It completes once the Run is finished and settled, " +
      "or five minutes after it finished. A missing Run ends it with NOT_FOUND.",
    args: { id: t.arg.id({ required: true, description: "The Run's id." }) },
    subscribe: (_, { id }, { loaders }, info) => loaders.feeds.run(id, loaders.needsAt(info)),
    resolve: (run) => run,
  }),
  usageUpdated: t.field({
    type: UsageType,
    description:
      "Usage now, then after each change. The mere passing of time is no change. It never completes.",
    extensions: costs({ calls: 1 }),
    subscribe: (_, _args, { loaders }) => loaders.feeds.usage(),
    resolve: (usage) => usage,
  }),
  runsUpdated: t.field({
    type: RunConnectionType,
    description: `The first page of \`runs\`: now, then whenever it or a Run on it differs. It never completes. ${UNVERIFIED}`,
    args: { first: historyPages.args(t.arg).first },
    extensions: costs({ calls: 2, pageSize: historyPages.size }),
    subscribe(_, args, { loaders }, info) {
      const size = Math.min(historyPages.checked(args).first, HISTORY_PAGE_SIZE);
      return loaders.feeds.history(size, loaders.needsAt(info));
    },
    resolve: (state, args) => historyConnection(state, historyPages.size(args)),
  }),
}));
