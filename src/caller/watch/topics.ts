import type { Resource } from "../../api/resource.ts";
import { isFinal, type Run, runResource } from "../../api/run.ts";
import { type Usage, usageResource } from "../../api/usage.ts";

const SETTLEMENT_WAIT_MS = 5 * 60_000;

/** Something that can be watched. */
export interface Topic<State> {
  resource: Resource<State>;
  /** Equal for two states when nothing that a subscriber cares about differs. */
  fingerprint(state: State): string;
  /** When to stop watching, if this state says so. `lastLiveAt` is when a state last said nothing of it. */
  endsAt(state: State, lastLiveAt: number): number | undefined;
}

export function runTopic(runId: string): Topic<Run> {
  return {
    resource: runResource(runId),
    fingerprint: ({ params: _frozenAtCreation, sizeBytes: _, ...changing }) => JSON.stringify(changing),
    endsAt(run, lastLiveAt) {
      if (run.finishedAt === null) return undefined;
      if (isFinal(run)) return 0;
      // The API's clock is not ours: the Run finished after we last saw it active, and before now.
      return Math.min(Math.max(Date.parse(run.finishedAt), lastLiveAt), Date.now()) + SETTLEMENT_WAIT_MS;
    },
  };
}

export const usageTopic: Topic<Usage> = {
  resource: usageResource,
  fingerprint: ({ updatedAt: _, activity: { last30DaysStartedAt: _slides, ...counts }, ...rest }) =>
    JSON.stringify([rest, counts]),
  endsAt: () => undefined,
};
