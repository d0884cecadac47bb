import { createSourceEventStream, type ExecutionArgs, type ExecutionResult, locatedError } from "graphql";
import { type Cancellation, iterateUntil } from "../../base/cancellation.ts";
import type { Claim } from "../../limits/capacity.ts";
import type { Turnstile } from "../../limits/turnstile.ts";

const DONE = { done: true, value: undefined } as const;

export interface EventStreamOptions {
  args: ExecutionArgs;
  resolveEvent(state: unknown): ExecutionResult | Promise<ExecutionResult>;
  /** Called once an event has been resolved, so that nothing of it is held until the next. */
  onEventDone(): void;
  eventBytes: number;
  memory: Claim;
  /** How long the first event waits for room. Later ones wait for as long as it takes. */
  patienceMs: number;
  turnstile: Turnstile;
  /** Ends the stream, and is cancelled when the stream ends. */
  life: Cancellation;
}

/**
 * A subscription's results. The next state is taken only when the door asks for it, and a failure is
 * one last result. It is no generator, because a generator can't be stopped while it waits.
 */
export class EventStream implements AsyncIterableIterator<ExecutionResult> {
  #states: AsyncIterator<unknown> | undefined;

  constructor(private readonly options: EventStreamOptions) {}

  async next(): Promise<IteratorResult<ExecutionResult, undefined>> {
    const { life, turnstile, memory, eventBytes, patienceMs, resolveEvent, onEventDone } = this.options;
    memory.set(0);
    if (life.reason) return DONE;
    try {
      const isFirst = !this.#states;
      // The first read brings what the event needs with it. Any later state is small until it is resolved.
      if (isFirst) await memory.add(eventBytes, patienceMs, life);
      this.#states ??= await this.#subscribe();
      const state = await this.#states.next();
      if (state.done) return this.return();
      await turnstile.pass(life);
      if (!isFirst) await memory.add(eventBytes, undefined, life);
      if (life.reason) return DONE;
      const value = await resolveEvent(state.value);
      onEventDone();
      return { done: false, value };
    } catch (error) {
      if (life.reason) return DONE;
      life.cancel();
      return { done: false, value: { data: null, errors: [locatedError(error, undefined)] } };
    }
  }

  async return(): Promise<typeof DONE> {
    this.options.life.cancel();
    return DONE;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async #subscribe(): Promise<AsyncIterator<unknown>> {
    const source = await createSourceEventStream(this.options.args);
    if (!(Symbol.asyncIterator in source)) throw source.errors?.[0];
    // Our own sources follow `life`, but one that a user has added knows only `return`.
    return iterateUntil(source, this.options.life);
  }
}
