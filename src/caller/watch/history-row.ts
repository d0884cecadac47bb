import { isFinal, type Run } from "../../api/run.ts";
import type { Cancellation } from "../../base/cancellation.ts";
import { Fault, isFault } from "../../base/fault.ts";
import type { RunWatcher } from "./run-watcher.ts";
import { type Follower, isKeyRevoked } from "./watcher.ts";

/** A page that creates a Run usually reads it at once, and that read then serves its row too. */
const FIRST_POLL_DELAY_MS = 500;

interface RowOptions {
  readsResults: boolean;
  onChange(): void;
  /** The Run answers 404, so the list may be out of date. */
  onGone(): void;
  onKeyRevoked(error: unknown): void;
}

/** One Run on the history's first page. It is followed until it is final, whatever fails and for however long. */
export class HistoryRow implements Follower<Run> {
  shown: { value: Run | Error; fingerprint: string } | undefined;
  readonly readsResults: boolean;
  #isFollowing = false;
  #readsInFlight = 0;

  constructor(
    private readonly watcher: RunWatcher,
    /** Cancelled once the Run is final, or has left the page. */
    readonly life: Cancellation,
    private readonly options: RowOptions,
  ) {
    this.readsResults = options.readsResults;
  }

  /** Whether it is a Run that was just created, which is left off the page until it can be read. */
  get isYetToAppear(): boolean {
    return this.#isFollowing && !this.shown;
  }

  get isUnread(): boolean {
    return !this.#isFollowing && this.#readsInFlight === 0;
  }

  pollSoon(): void {
    if (!this.watcher.state) this.watcher.refresh(FIRST_POLL_DELAY_MS);
    this.#follow();
  }

  /** Takes a subscriber's read. If that subscriber leaves first, the row is unread again. */
  async read(reading: Promise<Run>, until: Cancellation): Promise<void> {
    this.#readsInFlight++;
    try {
      await this.watcher.read(reading);
      this.#follow();
      // It may be a state that the row would have skipped, and the subscriber's first event is as fresh as a query.
      this.put(this.watcher.state as Run, this.watcher.fingerprint);
    } catch (error) {
      if (!until.reason) {
        this.#follow();
        this.watcher.fail(error);
      }
    }
    this.#readsInFlight--;
    if (!this.shown) this.options.onChange();
  }

  put(run: Run, fingerprint: string): void {
    this.#show(run, fingerprint);
    if (isFinal(run)) this.life.cancel();
  }

  /** A Run that has been read keeps its last state, unless it is gone. */
  fail(error: unknown): void {
    const isGone = isFault(error, "NOT_FOUND");
    const wasRead = this.shown !== undefined && !(this.shown.value instanceof Error);
    if (isKeyRevoked(error)) this.options.onKeyRevoked(error);
    if (isGone && wasRead) this.options.onGone();
    if (isGone || !wasRead) this.#show(error as Error, error instanceof Fault ? error.code : "failed");
  }

  #follow(): void {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    this.watcher.follow(this, this.life);
  }

  #show(value: Run | Error, fingerprint: string): void {
    if (fingerprint === this.shown?.fingerprint) return;
    this.shown = { value, fingerprint };
    this.options.onChange();
  }
}
