import { randomUUID } from "node:crypto";
import type { ExecutionArgs, ExecutionResult } from "graphql";
import { handleStreamOrSingleExecutionResult, isAsyncIterable, type Plugin } from "graphql-yoga";
import { Cancellation } from "../../base/cancellation.ts";
import { Fault } from "../../base/fault.ts";
import { failure, maskErrors } from "../errors.ts";
import { acceptedBy } from "../media-types.ts";
import { type Outcome, REQUEST_STATE, RequestState, requestStateOf } from "../request-state.ts";
import type { Services } from "../services.ts";
import type { KeySource } from "../session-keys.ts";
import { authorizationIn } from "../websocket/messages.ts";
import type { Executor } from "./use-admission.ts";

type DirectContext = Partial<KeySource> & { requestId?: string };

/** False if one of our transports has made a state for this operation. A state serves only one. */
function isDirect(context: object): boolean {
  const state = requestStateOf(context);
  return !state || state.operation !== undefined;
}

/**
 * Stands in for a transport when an operation comes through `getEnveloped()`: from a script, the graphql-sse plugin,
 * or a host's own WebSocket server. It gives the operation a RequestState, and masks its errors.
 */
export function useDirectCalls(services: Services): Plugin {
  const idOf = (context: DirectContext) => context.requestId ?? randomUUID();

  async function run(args: ExecutionArgs, given: DirectContext, executor: Executor): Promise<Outcome> {
    const { request = new Request("http://localhost/"), connectionParams } = given;
    const isEventStream = !acceptedBy(request).json || request.headers.has("x-graphql-event-stream-token");
    const cancellation = new Cancellation();
    const state = new RequestState(services, {
      requestId: idOf(given),
      authorization: authorizationIn(connectionParams) || request.headers.get("authorization"),
      mayMutate: !isEventStream && !("connectionParams" in given),
      mayStream: true,
      cancellation,
    });
    cancellation.followSignal(request.signal);
    // A script may run several operations at once on one context, and each needs loaders of its own.
    const context = REQUEST_STATE in given ? { ...given } : given;
    const contextValue = Object.assign(context, { request, [REQUEST_STATE]: state });
    const outcome = await Promise.resolve(state.resolveKey({ request, connectionParams }))
      .then(() => executor({ ...args, contextValue }))
      .catch(failure);
    if (isAsyncIterable(outcome)) return untilShutdown(outcome, state);
    cancellation.cancel();
    // graphql-sse doesn't recognise a result without `data`, and would answer "Unable to detect operation AST".
    return isEventStream ? { data: null, ...outcome } : outcome;
  }

  function mask(payload: Parameters<typeof handleStreamOrSingleExecutionResult>[0]) {
    const requestId = idOf((payload.args.contextValue ?? {}) as DirectContext);
    return handleStreamOrSingleExecutionResult(payload, ({ result, setResult }) => {
      if (result.errors) setResult({ ...result, errors: maskErrors(result.errors, requestId, services.log) });
    });
  }

  return {
    onPluginInit({ registerContextErrorHandler }) {
      registerContextErrorHandler(({ context, error, setError }) => {
        if (isDirect(context)) setError(maskErrors(failure(error).errors, idOf(context), services.log)[0]);
      });
    },
    onExecute({ context, executeFn, setExecuteFn }) {
      if (!isDirect(context)) return undefined;
      setExecuteFn((args) => run(args, context, executeFn));
      return { onExecuteDone: mask };
    },
    onSubscribe({ context, subscribeFn, setSubscribeFn }) {
      if (!isDirect(context)) return undefined;
      setSubscribeFn((args) => run(args, context, subscribeFn));
      return { onSubscribeResult: mask };
    },
  };
}

/** Ends the state with the stream. A shutdown ends it with an error, since a clean end would mean that the Run is over. */
function untilShutdown(results: AsyncIterable<ExecutionResult>, { cancellation, services }: RequestState) {
  const iterator = results[Symbol.asyncIterator]();
  let lastError: Fault | undefined;
  const stopListening = services.shutdown.streams.onCancel(() => {
    lastError = new Fault("OVERLOADED", "The gateway is restarting. Subscribe again.");
    cancellation.cancel();
  });
  cancellation.onCancel(stopListening);
  const stream: AsyncIterableIterator<ExecutionResult> = {
    async next() {
      const next = await iterator.next();
      if (!next.done) return next;
      cancellation.cancel();
      const error = lastError;
      lastError = undefined;
      return error ? { done: false, value: { data: null, ...failure(error) } } : next;
    },
    async return() {
      cancellation.cancel();
      return (await iterator.return?.()) ?? { done: true, value: undefined };
    },
    [Symbol.asyncIterator]: () => stream,
  };
  return stream;
}
