/** Holds the latest state for one subscriber, so that a slow one skips states and builds no queue. */
export class Mailbox<State> {
  #latest: State | undefined;
  #fingerprint: string | undefined;
  #ending: { error: unknown } | undefined;
  #wake: (() => void) | undefined;

  get hasStarted(): boolean {
    return this.#fingerprint !== undefined;
  }

  put(state: State, fingerprint: string): void {
    if (this.#ending || fingerprint === this.#fingerprint) return;
    this.#fingerprint = fingerprint;
    this.#latest = state;
    this.#wake?.();
  }

  /** A state that is still waiting is delivered first. */
  close(error?: unknown): void {
    this.#ending ??= { error };
    this.#wake?.();
  }

  /** Resolves to undefined at the end, or rejects with the error that ended it. */
  async take(): Promise<State | undefined> {
    if (this.#latest === undefined && !this.#ending) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    const state = this.#latest;
    this.#latest = undefined;
    if (state === undefined && this.#ending?.error) throw this.#ending.error;
    return state;
  }
}
