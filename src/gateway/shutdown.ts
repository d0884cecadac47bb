import { setTimeout as delay } from "node:timers/promises";
import { Cancellation } from "../base/cancellation.ts";

/** A graceful stop: streams are broken off at once, and queries and creations get time to finish. */
export class Shutdown {
  /** False from the first sign of a stop, which is what /readyz reports. */
  isReady = true;
  /** Cancelled when the stop begins. */
  readonly streams = new Cancellation();
  /** Cancelled when the stop waits no longer. */
  readonly work = new Cancellation();
  #pending = 0;

  constructor(private readonly timeoutMs: number) {}

  get isIdle(): boolean {
    return this.#pending === 0;
  }

  /** Makes a stop wait until the returned function is called. */
  hold(): () => void {
    this.#pending++;
    return () => this.#pending--;
  }

  async drain(isServerIdle = () => true): Promise<void> {
    this.isReady = false;
    this.streams.cancel();
    await waitUntil(() => isServerIdle() && this.isIdle, this.work.reason ? 0 : this.timeoutMs);
    this.work.cancel();
  }
}

export async function waitUntil(condition: () => boolean, timeoutMs: number): Promise<void> {
  const giveUpAt = performance.now() + timeoutMs;
  while (!condition() && performance.now() < giveUpAt) await delay(10);
}
