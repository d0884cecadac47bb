import { type ExecutionArgs, type ExecutionResult, GraphQLError, getOperationAST } from "graphql";
import { isAsyncIterable, type Plugin } from "graphql-yoga";
import type { Cancellation } from "../../base/cancellation.ts";
import type { Fault } from "../../base/fault.ts";
import type { MaybePromise } from "../../base/maybe-promise.ts";
import { assertAnswerFits } from "../../limits/answer-size.ts";
import { overloaded } from "../../limits/capacity.ts";
import type { OperationCost } from "../../limits/operation-cost.ts";
import { Loaders } from "../../loaders/loaders.ts";
import { OperationState } from "../../loaders/operation-state.ts";
import type { Context } from "../../schema/context.ts";
import { checkOperation } from "../admission/checks.ts";
import { EventStream, throttleEventSources } from "../admission/event-stream.ts";
import { failure } from "../errors.ts";
import { type Outcome, type RequestState, requestStateOf } from "../request-state.ts";
import type { Services } from "../services.ts";

export type Executor = (args: ExecutionArgs) => MaybePromise<Outcome>;

/**
 * Checks an operation's cost, claims its memory, and gives it `context.loaders` for its key. Then it calls the
 * executor that the other plugins have left: Yoga's, unless one replaced it. It wraps that function because
 * `onExecuteDone` doesn't fire when an executor throws, and the claims must be released even then.
 */
export function useAdmission({ shutdown, metrics }: Services): Plugin {
  let openStreams = 0;

  async function admit(args: ExecutionArgs, executor: Executor): Promise<Outcome> {
    const state = requestStateOf(args.contextValue) as RequestState;
    const operation = getOperationAST(args.document, args.operationName);
    if (!operation) return executor(args);
    state.operation = { type: operation.operation, name: operation.name?.value };
    const release = state.hold();
    try {
      if (shutdown.work.reason) throw overloaded();
      const cost = checkOperation(args, operation, state.arrival);
      state.claims.holdOperation(args.document, cost, state.encoder !== undefined);
      const run = operation.operation === "subscription" ? subscribe : execute;
      return await run(args, executor, state, cost);
    } catch (error) {
      // A refusal is a result, so that plugins see it in `onExecuteDone`.
      if (error instanceof GraphQLError) return failure(error);
      throw error;
    } finally {
      release();
    }
  }

  async function execute(args: ExecutionArgs, executor: Executor, state: RequestState, cost: OperationCost) {
    const wait = state.claims.reserveAnswer();
    if (wait) await wait;
    const { loaders, close } = openLoaders(args, state, cost, state.cancellation);
    let outcome: Outcome | undefined;
    try {
      const pending = executor(args);
      // The root fields have started their reads by now, and so go first when few calls are left.
      if (state.operation?.type === "query")
        for (const start of cost.headStarts) start(loaders).catch(() => {});
      outcome = await pending;
    } finally {
      // A plugin's executor may answer a query with a stream, which goes on reading.
      if (isAsyncIterable(outcome)) state.cancellation.onCancel(close);
      else close();
    }
    if (!isAsyncIterable(outcome)) assertAnswerFits(outcome, state.encoder?.addedBytes);
    return outcome;
  }

  async function subscribe(
    args: ExecutionArgs,
    executor: Executor,
    state: RequestState,
    cost: OperationCost,
  ) {
    const life = state.cancellation.child();
    state.claims.openStream(life);
    if (state.key) {
      metrics.openStreams(++openStreams);
      life.onCancel(() => metrics.openStreams(--openStreams));
    }
    life.onCancel(openLoaders(args, state, cost, life).close);
    throttleEventSources(args.schema);
    const outcome = await executor(args);
    // Clients get a field's failure in one form, whether it comes before the first event or after it.
    const results = isAsyncIterable(outcome) ? outcome : only({ data: null, ...outcome });
    return new EventStream(results, state, life);
  }

  return {
    onExecute: ({ executeFn, setExecuteFn }) => setExecuteFn((args) => admit(args, executeFn)),
    onSubscribe: ({ subscribeFn, setSubscribeFn }) => setSubscribeFn((args) => admit(args, subscribeFn)),
  };
}

/** Leases the key's caller, and puts loaders for it in the context. */
function openLoaders(
  args: ExecutionArgs,
  state: RequestState,
  cost: OperationCost,
  cancellation: Cancellation,
) {
  const { callers, metrics } = state.services;
  const lease = state.key ? callers.lease(state.key) : undefined;
  let missingKey: Fault | undefined;
  const loaderState = new OperationState({
    caller() {
      if (lease) return lease.caller;
      missingKey ??= state.missingKey();
      throw missingKey;
    },
    cancellation,
    isWatcher: state.operation?.type === "subscription",
    cost,
    metrics,
    onDelivered: (listener) => state.onDelivered(listener),
  });
  const loaders = new Loaders(loaderState);
  state.loaderState = loaderState;
  (args.contextValue as Context).loaders = loaders;
  function close(): void {
    // The context lives until a slow client has taken the answer. What was read can go now.
    loaderState.clear();
    lease?.release();
  }
  return { loaders, close };
}

async function* only(result: ExecutionResult): AsyncGenerator<ExecutionResult> {
  yield result;
}
