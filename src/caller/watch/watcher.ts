import type { Resource } from "../../api/resource.ts";
import { Cancellation, sleep } from "../../base/cancellation.ts";
import { Fault } from "../../base/fault.ts";
import type { Metrics } from "../../base/metrics.ts";
import type { Mailbox } from "./mailbox.ts";
import type { PollPacer } from "./poll-pacer.ts";
import type { Topic } from "./topics.ts";

const SLOWDOWN = 1.5;
const SLOWEST = 15;
const RIDE_OUT_MS = 10 * 60_000;

export interface WatcherTools {
  pollIntervalMs: number;
  pacer: PollPacer;
  metrics: Metrics;
  /** Reads the resource, and hands a current answer to `Watcher.publish`, as for any read with this key. */
  poll(resource: Resource<unknown>, cancellation: Cancellation): Promise<unknown>;
}

/** The one poller of one resource for one key. It remembers a fingerprint, never a state. */
export class Watcher<State> {
  /** Cancelled when the watch ends, whatever ends it. */
  readonly life = new Cancellation();
  readonly #mailboxes = new Set<Mailbox<State>>();
  #isPolling = false;
  #fingerprint: string | undefined;
  #slowness = 1;
  #lastLiveAt = 0;
  #endTimer: NodeJS.Timeout | undefined;
  #failingSince: number | undefined;
  #rest: Cancellation | undefined;
  #wantsRefresh = false;

  constructor(
    private readonly topic: Topic<State>,
    private readonly tools: WatcherTools,
  ) {
    this.life.onCancel(() => clearTimeout(this.#endTimer));
  }

  /** The mailbox gets nothing until `start` has given it a state of its own reading. */
  add(mailbox: Mailbox<State>): void {
    this.#mailboxes.add(mailbox);
  }

  remove(mailbox: Mailbox<State>): void {
    this.#mailboxes.delete(mailbox);
    if (this.#mailboxes.size === 0) this.life.cancel();
  }

  start(mailbox: Mailbox<State>, state: State): void {
    const fingerprint = this.topic.fingerprint(state);
    mailbox.put(state, fingerprint);
    this.#fingerprint ??= fingerprint;
    if (this.#isOver(state)) {
      mailbox.close();
    } else if (!this.#isPolling && !this.life.reason) {
      this.#isPolling = true;
      void this.#pollUntilEnd();
    }
  }

  publish(state: State): void {
    this.#failingSince = undefined;
    if (!this.#isPolling) return;
    const fingerprint = this.topic.fingerprint(state);
    if (fingerprint !== this.#fingerprint) this.#slowness = 1;
    this.#fingerprint = fingerprint;
    for (const mailbox of this.#mailboxes) {
      if (mailbox.hasStarted) mailbox.put(state, fingerprint);
    }
    if (this.#isOver(state)) this.#end();
  }

  /** Polls now, out of turn. */
  refresh(): void {
    this.#wantsRefresh = true;
    this.#rest?.cancel();
  }

  #isOver(state: State): boolean {
    const now = Date.now();
    const endsAt = this.topic.endsAt(state, this.#lastLiveAt);
    if (endsAt === undefined) this.#lastLiveAt = now;
    else if (endsAt <= now) return true;
    else if (!this.life.reason) this.#endTimer ??= setTimeout(() => this.#end(), endsAt - now);
    return false;
  }

  async #pollUntilEnd(): Promise<void> {
    let notBefore = 0;
    for (;;) {
      if (!this.#wantsRefresh) await this.#restUntilTurn(notBefore);
      if (this.life.reason) return;
      this.#wantsRefresh = false;
      this.#slowness = Math.min(this.#slowness * SLOWDOWN, SLOWEST);
      this.tools.metrics.callsSaved("shared_poll", this.#mailboxes.size - 1);
      notBefore = await this.tools.poll(this.topic.resource, this.life).then(
        () => 0,
        (error: unknown) => this.#rideOut(error),
      );
    }
  }

  async #restUntilTurn(notBefore: number): Promise<void> {
    const rest = this.life.child();
    this.#rest = rest;
    try {
      await sleep(Math.max(this.tools.pollIntervalMs * this.#slowness, notBefore - Date.now()), rest);
      await this.tools.pacer.turn(rest);
    } catch {
      // Cut short by a refresh or by the end of the watch.
    } finally {
      rest.cancel();
    }
  }

  /** Ends the watch, or returns the earliest time for another poll. */
  #rideOut(error: unknown): number {
    this.#failingSince ??= Date.now();
    const giveUpAt = this.#failingSince + RIDE_OUT_MS;
    const mayPass = error instanceof Fault && (error.retryable || error.code === "UPSTREAM_INVALID_RESPONSE");
    if (mayPass && Date.now() < giveUpAt) return Math.min(error.details.retryAt ?? 0, giveUpAt);
    this.#end(error);
    return 0;
  }

  #end(error?: unknown): void {
    if (this.life.reason) return;
    for (const mailbox of this.#mailboxes) {
      // One that is still waiting for its first read goes by that read's outcome.
      if (mailbox.hasStarted) mailbox.close(error);
    }
    this.life.cancel();
  }
}
