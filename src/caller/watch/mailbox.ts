/** Holds the latest state for one subscriber, so that a slow one skips states and builds no queue. */
export class Mailbox<State> {
  #latest: State | undefined;
  #fingerprint: string | undefined;
  #ending: { error: unknown } | undefined;
  #wake: (() => void) | undefined;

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

  /** Its states, once `start` has run. A failure of either ends them. */
  drain(start: () => Promise<void>): AsyncIterable<State> {
    let started: Promise<void> | undefined;
    const next = async (): Promise<IteratorResult<State, undefined>> => {
      started ??= start();
      await started;
      const value = await this.#take();
      return value === undefined ? { done: true, value: undefined } : { done: false, value };
    };
    return { [Symbol.asyncIterator]: () => ({ next }) };
  }

  async #take(): Promise<State | undefined> {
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
