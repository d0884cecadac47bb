import type { Resource } from "../../api/resource.ts";
import { Cancellation } from "../../base/cancellation.ts";
import { Fault } from "../../base/fault.ts";
import type { Metrics } from "../../base/metrics.ts";
import type { NewRuns } from "../creations/new-runs.ts";
import type { Watch } from "./poll-times.ts";
import type { Topic } from "./topics.ts";

const SLOWDOWN = 1.5;
const SLOWEST = 15;
const RIDE_OUT_MS = 10 * 60_000;

export interface WatcherTools {
  pollIntervalMs: number;
  metrics: Metrics;
  newRuns: NewRuns;
  /** Reads the resource, and hands a current answer to `Watcher.publish`, as for any read with this key. */
  poll(resource: Resource<unknown>, cancellation: Cancellation, isWatcher: boolean): Promise<unknown>;
}

export interface Follower<State> {
  put(state: State, fingerprint: string): void;
  close(error?: unknown): void;
}

/** The one poller of one resource for one key. It remembers a fingerprint, never a state. */
export class Watcher<State> implements Watch {
  /** Cancelled when the watch ends, whatever ends it. */
  readonly life = new Cancellation();
  hasStarted = false;
  isPolling = false;
  expectsChange = true;
  isShownByUsage = false;
  wantsRefresh = false;
  beganAt = Date.now();
  lastReadAt = Date.now();
  notBefore = 0;
  callsPerPoll = 1;
  failingSince: number | undefined;
  /** Those that are still waiting for a first read of their own hear nothing, and go by that read's outcome. */
  readonly #followers = new Map<Follower<State>, "waiting" | "started">();
  #fingerprint: string | undefined;
  #slowness = 1;
  #lastLiveAt = 0;
  #endTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly topic: Topic<State>,
    private readonly tools: WatcherTools,
    private readonly onChange: () => void,
  ) {
    this.life.onCancel(() => clearTimeout(this.#endTimer));
  }

  get unhurriedMs(): number {
    return this.tools.pollIntervalMs * this.#slowness;
  }

  add(follower: Follower<State>): void {
    this.#followers.set(follower, "waiting");
  }

  remove(follower: Follower<State>): void {
    this.#followers.delete(follower);
    if (this.#followers.size === 0) this.life.cancel();
  }

  /** Without a state, the follower gets its first from a poll. */
  start(follower: Follower<State>, state: State | undefined, callsPerPoll: number): void {
    this.#followers.set(follower, "started");
    this.callsPerPoll = Math.max(this.callsPerPoll, callsPerPoll);
    if (state !== undefined) {
      const fingerprint = this.topic.fingerprint(state);
      follower.put(state, fingerprint);
      if (this.#isOver(state)) {
        follower.close();
        return;
      }
      if (!this.hasStarted) this.#note(state, fingerprint);
    }
    this.hasStarted = true;
    this.onChange();
  }

  publish(answer: unknown): void {
    this.failingSince = undefined;
    if (!this.hasStarted) return;
    const state = this.topic.stateIn(answer);
    const fingerprint = this.topic.fingerprint(state);
    this.#note(state, fingerprint);
    for (const follower of this.#started()) follower.put(state, fingerprint);
    if (this.#isOver(state)) this.#end();
    this.onChange();
  }

  /** Polls out of turn, and from then on as if the watch were new. */
  refresh(): void {
    this.wantsRefresh = true;
    this.beganAt = Date.now();
    this.onChange();
  }

  async poll(): Promise<void> {
    this.isPolling = true;
    this.wantsRefresh = false;
    this.#slowness = Math.min(this.#slowness * SLOWDOWN, SLOWEST);
    this.tools.metrics.callsSaved("shared_poll", this.#followers.size - 1);
    await this.tools
      .poll(this.topic.resource, this.life, true)
      .catch((error: unknown) => this.#rideOut(error));
    this.isPolling = false;
    this.lastReadAt = Date.now();
    this.onChange();
  }

  #started(): Follower<State>[] {
    return [...this.#followers].flatMap(([follower, stage]) => (stage === "started" ? follower : []));
  }

  #note(state: State, fingerprint: string): void {
    if (fingerprint !== this.#fingerprint) this.#slowness = 1;
    this.#fingerprint = fingerprint;
    this.expectsChange = this.topic.expectsChange(state);
    this.lastReadAt = Date.now();
    this.notBefore = 0;
  }

  #isOver(state: State): boolean {
    const now = Date.now();
    const endsAt = this.topic.endsAt?.(state, this.#lastLiveAt);
    if (endsAt === undefined) this.#lastLiveAt = now;
    else if (endsAt <= now) return true;
    else if (!this.life.reason) this.#endTimer ??= setTimeout(() => this.#end(), endsAt - now);
    return false;
  }

  #rideOut(error: unknown): void {
    if (this.tools.newRuns.isYetToAppear(this.topic.resource.runId, error)) return;
    this.failingSince ??= Date.now();
    const giveUpAt = this.failingSince + RIDE_OUT_MS;
    const mayPass = error instanceof Fault && (error.retryable || error.code === "UPSTREAM_INVALID_RESPONSE");
    if (mayPass && Date.now() < giveUpAt) this.notBefore = Math.min(error.details.retryAt ?? 0, giveUpAt);
    else this.#end(error);
  }

  #end(error?: unknown): void {
    if (this.life.reason) return;
    for (const follower of this.#started()) follower.close(error);
    this.life.cancel();
  }
}
