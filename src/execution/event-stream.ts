import { createSourceEventStream, type ExecutionArgs, type ExecutionResult, locatedError } from "graphql";
import type { Cancellation } from "../base/cancellation.ts";
import type { Claim } from "../base/capacity.ts";
import type { Turnstile } from "./turnstile.ts";

const DONE = { done: true, value: undefined } as const;

export interface EventStreamOptions {
  /** Their context is the one that subscribes. */
  args: ExecutionArgs;
  resolveEvent(state: unknown): ExecutionResult | Promise<ExecutionResult>;
  eventBytes: number;
  memory: Claim;
  turnstile: Turnstile;
  /** Ends the stream, and is cancelled when the stream ends. */
  life: Cancellation;
}

/**
 * A subscription's results. The next state is taken only when the transport asks for it, and a failure is
 * one last result. It is no generator, because a generator can't be stopped while it waits.
 */
export class EventStream implements AsyncIterableIterator<ExecutionResult> {
  #states: AsyncIterator<unknown> | undefined;

  constructor(private readonly options: EventStreamOptions) {}

  async next(): Promise<IteratorResult<ExecutionResult, undefined>> {
    const { life, turnstile, memory, eventBytes, resolveEvent } = this.options;
    memory.set(0);
    if (life.reason) return DONE;
    try {
      this.#states ??= await this.#subscribe();
      const state = await this.#states.next();
      if (state.done) return this.return();
      await turnstile.pass(life);
      await memory.add(eventBytes, undefined, life);
      return { done: false, value: await resolveEvent(state.value) };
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
    if (Symbol.asyncIterator in source) return source[Symbol.asyncIterator]();
    throw source.errors?.[0];
  }
}
