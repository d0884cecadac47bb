import { isFinal, isFinished, type Run, type RunAnswer, runResource } from "../../api/run.ts";
import { type Cancellation, sleep } from "../../base/cancellation.ts";
import { monotonicNow } from "../../base/clock.ts";
import { isFault } from "../../base/fault.ts";
import { IDLE_WAIT_MS, isThin } from "./poll-times.ts";
import { type Follower, Watcher, type WatcherContext } from "./watcher.ts";

const MINUTE_MS = 60_000;
/** `runUpdated` waits this long for the charge of a finished Run, and looks a last time just before. */
const SETTLEMENT_WAIT_MS = 5 * MINUTE_MS;
const LAST_LOOK_MS = 10_000;
const LONGEST_CHARGE_POLL_MS = 6 * 60 * MINUTE_MS;
const FAILING_MINUTES = 10;
/** On a thin budget, an active Run's results are read at most this often. */
const RESULTS_GAP_MS = 2 * MINUTE_MS;

/** A wait rejects when the watcher ends. */
const ignore = () => {};

export class RunWatcher extends Watcher<Run> {
  /** When the Run finished, once it has. */
  expectedSince: number | undefined;
  readonly #beganAt = monotonicNow();
  #lastActiveAt = -Infinity;
  /** The last state that followers who read results were given. */
  #withResults: { run: Run; at: number } | undefined;
  #hasSkipped = false;
  #hasFailedTooLong = false;

  constructor(
    private readonly runId: string,
    context: WatcherContext,
  ) {
    super(runResource(runId), context);
  }

  get activeSince(): number | undefined {
    const isActive = this.state ? !isFinished(this.state) : this.failingSince === undefined;
    return isActive ? this.#beganAt : undefined;
  }

  get awaitsRun(): boolean {
    return this.activeSince !== undefined || this.askedAt < (this.expectedSince ?? 0) + IDLE_WAIT_MS;
  }

  get readAt(): number | undefined {
    return this.expectedSince && this.expectedSince + SETTLEMENT_WAIT_MS - LAST_LOOK_MS;
  }

  /** A charge may never come, and a few such Runs must not use up the budget. */
  override get longestWaitMs(): number {
    if (!this.expectedSince || this.failingSince) return IDLE_WAIT_MS;
    return Math.min(Math.max((this.askedAt - this.expectedSince) / 8, IDLE_WAIT_MS), LONGEST_CHARGE_POLL_MS);
  }

  override get callsPerPoll(): number {
    for (const { readsResults } of this.followers) if (readsResults) return 2;
    return 1;
  }

  override answerIn(value: unknown): Run {
    return (value as RunAnswer).run;
  }

  override follow(follower: Follower<Run>, until: Cancellation): void {
    super.follow(follower, until);
    if (this.#isOver()) this.close();
  }

  override fail(error: unknown): void {
    const isNew = this.context.newRuns.isYetToAppear(this.runId, error);
    if (isNew && !this.state) return;
    const isFirstFailure = this.failingSince === undefined;
    super.fail(error);
    if (isFirstFailure) this.#timeFailure(error).catch(ignore);
    if ((isFault(error, "NOT_FOUND") && !isNew) || this.#hasFailedTooLong) this.close(error);
  }

  protected examine(run: Run): Run {
    const now = monotonicNow();
    this.#hasFailedTooLong = false;
    if (run.finishedAt === null) {
      this.#lastActiveAt = now;
    } else if (this.expectedSince === undefined) {
      // Whatever the API's clock says, the Run finished after we last saw it active, and before now.
      const finishedAt = this.context.budget.fromApiTime(run.finishedAt);
      this.expectedSince = Math.min(Math.max(finishedAt, this.#lastActiveAt), now);
      if (!isFinal(run)) sleep(this.#settlementWaitLeft(), this.life).then(() => this.close(), ignore);
    }
    return run;
  }

  protected fingerprintOf({ params: _frozenAtCreation, ...changing }: Run): string {
    return JSON.stringify(changing);
  }

  protected override show(run: Run): void {
    const hasSettled = isFinal(run) && this.followers.size > 0 && !(this.state && isFinal(this.state));
    super.show(run);
    // A state that was skipped is sent in the end, even if it is the last for a long time.
    if (this.#hasSkipped && !this.#skips(run)) this.notify(run);
    if (hasSettled) this.context.refreshUsage();
    if (isFinal(run)) this.close();
  }

  protected override notify(run: Run): void {
    this.#hasSkipped = this.#skips(run);
    if (!this.#hasSkipped && this.#hasNewResults(run)) this.#withResults = { run, at: monotonicNow() };
    for (const follower of this.followers) {
      if (!(this.#hasSkipped && follower.readsResults)) follower.put(run, this.fingerprint);
    }
  }

  #hasNewResults({ progress }: Run): boolean {
    return progress.completedProblems !== this.#withResults?.run.progress.completedProblems;
  }

  #skips(run: Run): boolean {
    const isTooSoon = monotonicNow() < (this.#withResults?.at ?? -Infinity) + RESULTS_GAP_MS;
    return (
      isTooSoon && !isFinished(run) && this.#hasNewResults(run) && isThin(this.context.budget.forPolling())
    );
  }

  #settlementWaitLeft(): number {
    return Math.max((this.expectedSince ?? Infinity) + SETTLEMENT_WAIT_MS - monotonicNow(), 0);
  }

  #isOver(): boolean {
    return this.state !== undefined && (isFinal(this.state) || this.#settlementWaitLeft() === 0);
  }

  /** Counts minute by minute, so that a laptop's sleep counts for one at most. */
  async #timeFailure(error: unknown): Promise<void> {
    const since = this.failingSince;
    for (let minutes = 0; minutes < FAILING_MINUTES; minutes++) {
      await sleep(MINUTE_MS, this.life);
      if (this.failingSince !== since) return;
    }
    this.#hasFailedTooLong = true;
    // The next poll decides, unless the API has said that there is no point in one.
    if (isFault(error, "RATE_LIMITED") && this.context.budget.isSpent) this.close(error);
  }
}
