import { type ExecutionResult, type GraphQLSchema, locatedError } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { type Cancellation, iterateUntil } from "../../base/cancellation.ts";
import { assertAnswerFits } from "../../limits/answer-size.ts";
import { type RequestState, requestStateOf } from "../request-state.ts";

const DONE = { done: true, value: undefined } as const;

/**
 * A subscription's results, within the limits. Each is worked out only when the transport asks for it, and a failure
 * is one last result. This is not a generator, because a generator can't be stopped while it waits.
 */
export class EventStream implements AsyncIterableIterator<ExecutionResult> {
  readonly #results: AsyncIterator<ExecutionResult>;
  #isFirst = true;

  /** `life` ends the stream, and is cancelled when the stream ends. */
  constructor(
    results: AsyncIterable<ExecutionResult>,
    private readonly state: RequestState,
    private readonly life: Cancellation,
  ) {
    this.#results = iterateUntil(results, life);
  }

  async next(): Promise<IteratorResult<ExecutionResult, undefined>> {
    const { state, life } = this;
    state.claims.releaseEvent();
    if (life.reason) return DONE;
    try {
      if (this.#isFirst) await state.claims.reserveFirstEvent(life);
      this.#isFirst = false;
      const { done, value } = await this.#results.next();
      if (done) return this.return();
      state.loaderState?.renew();
      assertAnswerFits(value, state.encoder?.addedBytes);
      return { done: false, value };
    } catch (error) {
      if (life.reason) return DONE;
      life.cancel();
      return { done: false, value: { data: null, errors: [locatedError(error, undefined)] } };
    }
  }

  async return(): Promise<typeof DONE> {
    this.life.cancel();
    return DONE;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}

const throttled = new WeakSet<object>();

/**
 * Makes each subscription's source wait for memory, and for its turn, before it hands an event to the executor.
 * No hook runs at that point, so the schema's `subscribe` functions are wrapped in place.
 */
export function throttleEventSources(schema: GraphQLSchema): void {
  for (const field of Object.values(schema.getSubscriptionType()?.getFields() ?? {})) {
    const { subscribe } = field;
    if (!subscribe || throttled.has(subscribe)) continue;
    field.subscribe = async (root, args, context, info) => {
      const source = await subscribe(root, args, context, info);
      const state = requestStateOf(context);
      return state && isAsyncIterable(source) ? throttle(source, state) : source;
    };
    throttled.add(field.subscribe);
  }
}

function throttle(
  source: AsyncIterable<unknown>,
  { claims, cancellation }: RequestState,
): AsyncIterable<unknown> {
  const events = source[Symbol.asyncIterator]();
  const iterator = {
    async next() {
      const event = await events.next();
      if (!event.done) await claims.admitEvent(cancellation);
      return event;
    },
    return: async () => events.return?.() ?? DONE,
  };
  return { [Symbol.asyncIterator]: () => iterator };
}
