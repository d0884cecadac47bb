import { historyResource } from "../api/lists.ts";
import { cleanId } from "../api/resource.ts";
import type { Run } from "../api/run.ts";
import { type Usage, usageResource } from "../api/usage.ts";
import { sleep } from "../base/cancellation.ts";
import type { Caller } from "../caller/caller.ts";
import { HistoryFeed, type HistoryState } from "../caller/watch/history-feed.ts";
import { Mailbox } from "../caller/watch/mailbox.ts";
import { runTopic, type Topic, usageTopic } from "../caller/watch/topics.ts";
import type { Need } from "../limits/field-cost.ts";
import { OperationState } from "./operation-state.ts";

const SHORTEST_STATUS_GAP_MS = 1_000;

export type ApiStatus = ReturnType<Caller["status"]>;

/** The sources of subscriptions. Each gives the present state and then every change, until its operation ends. */
export class Feeds {
  readonly #state: OperationState;

  constructor(state: OperationState) {
    this.#state = state;
  }

  /** The call budget and the state of the feeds, at no call. */
  status(): ApiStatus {
    return this.#state.operation.caller().status();
  }

  // Time alone changes a status, as when a window ends, so it is looked at and not listened to.
  async *statusChanges(): AsyncGenerator<ApiStatus> {
    for (let last = ""; ; await sleep(SHORTEST_STATUS_GAP_MS, this.#state.operation.cancellation)) {
      const status = this.status();
      const fingerprint = JSON.stringify(status);
      if (fingerprint !== last) yield status;
      last = fingerprint;
    }
  }

  run(id: string, needs: ReadonlySet<Need>): AsyncIterable<Run> {
    const runId = cleanId(id, "A Run id");
    return this.#follow(runTopic(runId), () => this.#state.runs.load(runId, needs), needs.has("results"));
  }

  usage(): AsyncIterable<Usage> {
    return this.#follow(usageTopic, () => this.#state.reads.load(usageResource));
  }

  history(size: number, needs: ReadonlySet<Need>): AsyncIterable<HistoryState> {
    const state = this.#state;
    const { operation } = state;
    // The event that follows reads the results.
    const parts = [...needs].filter((need) => need !== "results");
    const readRuns = (runIds: string[]) => {
      const { reads, runs } = new OperationState(operation);
      reads.noteKeyAccepted();
      runs.noteListed(runIds);
      return runIds.map((runId) => runs.load(runId, parts));
    };
    const feed = new HistoryFeed(operation.caller(), {
      size,
      until: operation.cancellation,
      readsResults: needs.has("results"),
      readPage: () => state.reads.load(historyResource(size)),
      readUsage: () => state.reads.load(usageResource),
      readRuns: needs.has("summary") ? readRuns : undefined,
    });
    return this.#fromTheApi(feed.states());
  }

  #follow<State>(topic: Topic<State>, read: () => Promise<State>, readsResults = false) {
    const { caller, cancellation: until } = this.#state.operation;
    const mailbox = new Mailbox<State>();
    until.onCancel(() => mailbox.close());
    const readFirst = () =>
      read().catch((error: unknown) => {
        // If the stream goes on, its first event must not meet this failure again.
        this.#state.clear();
        throw error;
      });
    const start = () => caller().watchers.follow(mailbox, { topic, readFirst, until, readsResults });
    return this.#fromTheApi(mailbox.drain(start));
  }

  /** The API has just sent each state to this key, so its event may use the archive with no further call. */
  #fromTheApi<State>(states: AsyncIterable<State>): AsyncIterable<State> {
    const iterator = states[Symbol.asyncIterator]();
    const next = () => iterator.next().finally(() => this.#state.reads.noteKeyAccepted());
    return { [Symbol.asyncIterator]: () => ({ next }) };
  }
}
