import { CLOCK_SLACK_MS } from "../../api/rate-limit.ts";
import { type Usage, usageResource } from "../../api/usage.ts";
import type { Watch } from "./poll-times.ts";
import { Watcher, type WatcherContext } from "./watcher.ts";

export class UsageWatcher extends Watcher<Usage> {
  constructor(
    context: WatcherContext,
    readonly partners: () => Watch[],
  ) {
    super(usageResource, context);
  }

  /** The credits are renewed then. */
  get readAt(): number | undefined {
    return this.state && this.context.budget.fromApiTime(this.state.credits.resetsAt) + CLOCK_SLACK_MS;
  }

  /** An answer from after that time that still names it has yesterday's figures. */
  get expectedSince(): number | undefined {
    return this.readAt;
  }

  protected examine(usage: Usage): Usage {
    return usage;
  }

  protected fingerprintOf({ updatedAt: _, activity, ...rest }: Usage): string {
    const { last30DaysStartedAt: _slides, ...counts } = activity;
    return JSON.stringify([rest, counts]);
  }
}
