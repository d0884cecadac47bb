import type { Cancellation } from "../../base/cancellation.ts";
import { monotonicNow } from "../../base/clock.ts";
import type { PollPacer } from "./poll-pacer.ts";
import { IDLE_WAIT_MS, MAX_SLOWDOWN, type Watch } from "./poll-times.ts";

/**
 * An event may read more than its state, such as a Run's results. If that fails, no change may ever come to put it
 * right, so the same state is sent again, at the pace of a failing poll.
 */
export class EventRetry implements Watch {
  askedAt = 0;
  answeredAt = 0;
  failingSince: number | undefined;
  isPolling = false;
  readonly longestWaitMs = IDLE_WAIT_MS;
  readonly callsPerPoll = 1;

  constructor(
    private readonly pacer: PollPacer,
    private readonly until: Cancellation,
    private readonly resend: () => void,
  ) {
    until.onCancel(() => pacer.delete(this));
  }

  get livelyMs(): number {
    return Math.min(this.askedAt - (this.failingSince ?? 0), MAX_SLOWDOWN * this.pacer.shortestMs);
  }

  noteEvent(hasFailed: boolean): void {
    this.askedAt = this.answeredAt = monotonicNow();
    this.failingSince = hasFailed ? (this.failingSince ?? this.askedAt) : undefined;
    this.isPolling = false;
    if (hasFailed && !this.until.reason) this.pacer.add(this);
    else this.pacer.delete(this);
  }

  async poll(): Promise<void> {
    this.isPolling = true;
    this.resend();
  }
}
