import { type HistoryPage, historyResource } from "../../api/lists.ts";
import type { Resource } from "../../api/resource.ts";
import { isFinal, type Run, type RunAnswer, runResource } from "../../api/run.ts";
import { type Usage, usageResource } from "../../api/usage.ts";
import type { NewRuns } from "../creations/new-runs.ts";

const SETTLEMENT_WAIT_MS = 5 * 60_000;

/** Something that can be watched. A state is small, since it may wait long for a slow subscriber. */
export interface Topic<State> {
  resource: Resource<unknown>;
  stateIn(answer: unknown): State;
  /** Equal for two states when nothing that a subscriber cares about differs. */
  fingerprint(state: State): string;
  /** Whether a change is on its way. Otherwise the watch is idle. */
  expectsChange(state: State): boolean;
  /** When to stop watching, if this state says so. `lastLiveAt` is when a state last said nothing of it. */
  endsAt?(state: State, lastLiveAt: number): number | undefined;
}

export function runTopic(runId: string): Topic<Run> {
  return {
    resource: runResource(runId),
    stateIn: ({ run }: RunAnswer) => run,
    fingerprint: ({ params: _frozenAtCreation, ...changing }) => JSON.stringify(changing),
    expectsChange: () => true,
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
  stateIn: (usage: Usage) => usage,
  fingerprint: ({ updatedAt: _, activity: { last30DaysStartedAt: _slides, ...counts }, ...rest }) =>
    JSON.stringify([rest, counts]),
  expectsChange: () => false,
};

export function historyTopic(size: number, newRuns: NewRuns): Topic<HistoryPage> {
  return {
    resource: historyResource(size),
    stateIn: (page: HistoryPage) => page,
    fingerprint: ({ items, nextCursor }) => JSON.stringify([items, nextCursor !== null]),
    expectsChange: ({ items }) => newRuns.missingFrom(items).length > 0,
  };
}
