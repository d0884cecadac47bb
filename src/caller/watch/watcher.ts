import type { Resource } from "../../api/resource.ts";
import { Cancellation } from "../../base/cancellation.ts";
import { fromWallTime, monotonicNow } from "../../base/clock.ts";
import { Fault, isFault } from "../../base/fault.ts";
import type { Metrics } from "../../base/metrics.ts";
import type { CallBudget } from "../call-budget.ts";
import type { NewRuns } from "../creations/new-runs.ts";
import type { PollPacer } from "./poll-pacer.ts";
import { IDLE_WAIT_MS, MAX_SLOWDOWN, type Watch } from "./poll-times.ts";

const SLOWDOWN = 1.5;

export interface WatcherServices {
  pollIntervalMs: number;
  metrics: Metrics;
  newRuns: NewRuns;
  /** Reads the resource, and publishes a current answer as any read with this key does. */
  poll(resource: Resource<unknown>, cancellation: Cancellation, isWatcher: boolean): Promise<unknown>;
}

/** What a watcher needs of its key's other watchers. */
export interface WatcherContext extends WatcherServices {
  budget: CallBudget;
  pacer: PollPacer;
  refreshUsage(): void;
  /** One watcher has recovered, so the others may have too. */
  retryFailing(): void;
}

export interface Follower<State> {
  put(state: State, fingerprint: string): void;
  /** A read has failed. The watcher goes on. */
  fail?(error: unknown): void;
  /** A subscription to just this resource is over. A follower that is a part of a larger one has no `close`. */
  close?(error?: unknown): void;
  /** Whether a change can make it read a Run's results. */
  readsResults?: boolean;
}

/** A 401 from a proxy says nothing about the key. */
export function isKeyRevoked(error: unknown): boolean {
  return isFault(error, "UNAUTHENTICATED") && error.details.isFromApi === true;
}

/** The one poller of one resource for one key. It polls for as long as it has a follower, whatever fails. */
export abstract class Watcher<State> implements Watch {
  /** Cancelled when nobody wants the watcher any more. */
  readonly life = new Cancellation();
  state: State | undefined;
  fingerprint = "";
  askedAt = monotonicNow();
  answeredAt = this.askedAt;
  isPolling = false;
  failingSince: number | undefined;
  refreshAt: number | undefined;
  notBefore: number | undefined;
  protected readonly followers = new Set<Follower<State>>();
  #answers = 0;
  #slowdown = 1;

  constructor(
    readonly resource: Resource<unknown>,
    protected readonly context: WatcherContext,
  ) {}

  /** Notes what an answer says about the next poll, and gives the state to show. `this.state` is still the last one. */
  protected abstract examine(answer: State): State;
  /** Equal for two states when nothing that a subscriber cares about differs. */
  protected abstract fingerprintOf(state: State): string;

  get livelyMs(): number {
    return this.context.pollIntervalMs * this.#slowdown;
  }

  get longestWaitMs(): number {
    return IDLE_WAIT_MS;
  }

  get callsPerPoll(): number {
    return 1;
  }

  /** The follower gets the present state, if there is one, and then each change. */
  follow(follower: Follower<State>, until: Cancellation): void {
    if (until.reason) return;
    if (!this.followers.has(follower)) until.onCancel(() => this.#remove(follower));
    this.followers.add(follower);
    this.context.pacer.add(this);
    if (this.state !== undefined) follower.put(this.state, this.fingerprint);
  }

  /**
   * Takes the result of a read that has just begun. Usually it has been published by the time that it ends, but not
   * if it came from the archive, or if a creation ended meanwhile.
   */
  async read(reading: Promise<State>): Promise<void> {
    const [askedAt, answersBefore] = [monotonicNow(), this.#answers];
    const answer = await reading;
    if (this.#answers === answersBefore) this.#accept(answer);
    this.askedAt = askedAt;
  }

  /** Any current answer for this resource, whoever asked for it. */
  publish(answer: State): void {
    if (!this.isPolling) this.refreshAt = undefined;
    this.#accept(answer);
  }

  refresh(delayMs = 0): void {
    this.refreshAt ??= monotonicNow() + delayMs;
    this.context.pacer.review();
  }

  async poll(isCounted: boolean): Promise<void> {
    const { metrics, poll, pacer } = this.context;
    this.isPolling = true;
    this.refreshAt = undefined;
    this.askedAt = monotonicNow();
    this.#slowdown = Math.min(this.#slowdown * SLOWDOWN, MAX_SLOWDOWN);
    metrics.callsSaved("shared_poll", this.followers.size - 1);
    const reading = poll(this.resource, this.life, isCounted).then((value) => this.answerIn(value));
    await this.read(reading).catch((error: unknown) => this.life.reason || this.fail(error));
    this.isPolling = false;
    this.answeredAt = monotonicNow();
    pacer.review();
  }

  fail(error: unknown): void {
    this.answeredAt = monotonicNow();
    this.failingSince ??= this.answeredAt;
    const retryAt = error instanceof Fault ? error.details.retryAt : undefined;
    this.notBefore = retryAt && Math.min(fromWallTime(retryAt), this.answeredAt + IDLE_WAIT_MS);
    for (const follower of this.followers) follower.fail?.(error);
    if (isKeyRevoked(error) || isFault(error, "FORBIDDEN")) this.close(error);
    this.context.pacer.review();
  }

  /** The part of a decoded response that is watched. */
  answerIn(value: unknown): State {
    return value as State;
  }

  protected show(state: State): void {
    const fingerprint = this.fingerprintOf(state);
    this.state = state;
    if (fingerprint === this.fingerprint) return;
    this.fingerprint = fingerprint;
    this.#slowdown = 1;
    this.notify(state);
  }

  protected notify(state: State): void {
    for (const follower of this.followers) follower.put(state, this.fingerprint);
  }

  protected close(error?: unknown): void {
    for (const follower of this.followers) {
      if (!follower.close) continue;
      follower.close(error);
      this.#remove(follower);
    }
  }

  #remove(follower: Follower<State>): void {
    this.followers.delete(follower);
    if (this.followers.size === 0) this.context.pacer.delete(this);
  }

  #accept(answer: State): void {
    const wasFailing = this.failingSince !== undefined;
    this.#answers++;
    this.askedAt = this.answeredAt = monotonicNow();
    this.failingSince = this.notBefore = undefined;
    // A follower may be showing the failure, so it must hear even of a state that it has had before.
    if (wasFailing) this.fingerprint = "";
    this.show(this.examine(answer));
    if (wasFailing) this.context.retryFailing();
    this.context.pacer.review();
  }
}
