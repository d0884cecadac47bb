import { runTopic, type Topic, usageTopic } from "../caller/watch/topics.ts";
import { builder } from "./builder.ts";
import type { Context } from "./context.ts";
import { costs } from "./field-cost.ts";
import { RunType } from "./run.ts";
import { UsageType } from "./usage.ts";

/** The first state comes through loaders of its own, which a stream that lasts hours must not keep. */
function follow<State>(context: Context, topic: Topic<State>, readFirst: () => Promise<State>) {
  const { operation } = context;
  const readOnce = () => readFirst().finally(() => context.clearLoaders());
  return operation.caller().watchers.follow(topic, readOnce, operation.cancellation);
}

builder.subscriptionFields((t) => ({
  runUpdated: t.field({
    type: RunType,
    description:
      "The Run now, then after each change. It completes once the Run is finished and settled, " +
      "or five minutes after it finished. A missing Run ends it with NOT_FOUND.",
    args: { id: t.arg.id({ required: true, description: "The Run's id." }) },
    extensions: costs({ call: true }),
    subscribe: (_, { id }, context) => follow(context, runTopic(id.trim()), () => context.run(id)),
    resolve: (run) => run,
  }),
  usageUpdated: t.field({
    type: UsageType,
    description:
      "Usage now, then after each change. The mere passing of time is no change. It never completes.",
    extensions: costs({ call: true }),
    subscribe: (_, _args, context) => follow(context, usageTopic, () => context.usage()),
    resolve: (usage) => usage,
  }),
}));
