import { historyResource } from "../api/lists.ts";
import { cleanId } from "../api/resource.ts";
import type { Run } from "../api/run.ts";
import { type Usage, usageResource } from "../api/usage.ts";
import { type Cancellation, sleep } from "../base/cancellation.ts";
import { Fault } from "../base/fault.ts";
import type { Caller } from "../caller/caller.ts";
import { EventRetry } from "../caller/watch/event-retry.ts";
import type { HistoryState } from "../caller/watch/history-feed.ts";
import { Mailbox } from "../caller/watch/mailbox.ts";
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
    const { watchers, newRuns } = this.#state.operation.caller();
    return this.#stream(async (mailbox, until) => {
      // Before the first read, so that a watch over the limit costs no call.
      const watcher = watchers.run(runId, until);
      await watcher.read(this.#state.runs.load(runId, needs)).catch((error: unknown) => {
        if (!newRuns.isYetToAppear(runId, error)) throw error;
        // The first event must not meet this failure again.
        this.#state.renew();
      });
      watcher.follow(Object.assign(mailbox, { readsResults: needs.has("results") }), until);
    });
  }

  usage(): AsyncIterable<Usage> {
    const { watchers } = this.#state.operation.caller();
    return this.#stream(async (mailbox, until) => {
      const watcher = watchers.usage(until);
      await watcher.read(this.#state.reads.load(usageResource));
      watcher.follow(mailbox, until);
    });
  }

  history(size: number, needs: ReadonlySet<Need>): AsyncIterable<HistoryState> {
    const { operation } = this.#state;
    const { watchers } = operation.caller();
    // The event that follows reads the results.
    const parts = [...needs].filter((need) => need !== "results");
    const readRuns = (runIds: string[]) => {
      const { reads, runs } = new OperationState(operation);
      reads.noteKeyAccepted();
      runs.noteListed(runIds);
      return runIds.map((runId) => runs.load(runId, parts));
    };
    return this.#stream((mailbox, until) =>
      watchers.history(size, [...needs], until).subscribe({
        mailbox,
        until,
        readsResults: needs.has("results"),
        readPage: () => this.#state.reads.load(historyResource(size)),
        readRuns: needs.has("summary") ? readRuns : undefined,
      }),
    );
  }

  /** The states that arrive in a mailbox once `start` has run. If that fails, so does the stream. */
  #stream<State>(
    start: (mailbox: Mailbox<State>, until: Cancellation) => Promise<void>,
  ): AsyncIterable<State> {
    const { operation } = this.#state;
    const until = operation.cancellation;
    const mailbox = new Mailbox<State>();
    until.onCancel(() => mailbox.close());
    const retry = new EventRetry(operation.caller().watchers.pacer, until, () => mailbox.resend());
    let lastEventsFailures: unknown[] | undefined;
    const next = async (): Promise<IteratorResult<State, undefined>> => {
      if (lastEventsFailures) retry.noteEvent(lastEventsFailures.some(mayPass));
      else await start(mailbox, until);
      const value = await mailbox.take();
      const { reads } = this.#state;
      // The API has just sent this state to this key, so its event may use the archive with no further call.
      reads.noteKeyAccepted();
      lastEventsFailures = reads.failures;
      return value === undefined ? { done: true, value: undefined } : { done: false, value };
    };
    return { [Symbol.asyncIterator]: () => ({ next }) };
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof Fault && (error.retryable || error.code === "UPSTREAM_INVALID_RESPONSE");
}
