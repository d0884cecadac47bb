/** Holds the latest state for one subscriber, so that a slow one skips states and builds no queue. */
export class Mailbox<State> {
  #latest: State | undefined;
  #fingerprint: string | undefined;
  #isUnread = false;
  #ending: { error: unknown } | undefined;
  #wake: (() => void) | undefined;

  put(state: State, fingerprint: string): void {
    if (this.#ending || fingerprint === this.#fingerprint) return;
    this.#fingerprint = fingerprint;
    this.#latest = state;
    this.resend();
  }

  resend(): void {
    this.#isUnread = true;
    this.#wake?.();
  }

  /** A state that is still waiting is delivered first. */
  close(error?: unknown): void {
    this.#ending ??= { error };
    this.#wake?.();
  }

  /** Waits for a state that has not been taken. Once closed it gives undefined, or throws the closing error. */
  async take(): Promise<State | undefined> {
    if (!this.#isUnread && !this.#ending) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    const state = this.#isUnread ? this.#latest : undefined;
    this.#isUnread = false;
    if (state === undefined && this.#ending?.error) throw this.#ending.error;
    return state;
  }
}
