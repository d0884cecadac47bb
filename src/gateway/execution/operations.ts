import type { ExecutionArgs, ExecutionResult } from "graphql";
import type { Cancellation } from "../../base/cancellation.ts";
import type { Metrics } from "../../base/metrics.ts";
import { keyIn, noUsableKey } from "../../caller/bearer.ts";
import type { Callers, Lease } from "../../caller/callers.ts";
import { Capacity, overloaded } from "../../limits/capacity.ts";
import { HeldDocuments } from "../../limits/held-documents.ts";
import { KIB, LIMITS, limitExceeded } from "../../limits/limits.ts";
import type { OperationCost } from "../../limits/operation-cost.ts";
import { Turnstile } from "../../limits/turnstile.ts";
import { Loaders } from "../../loaders/loaders.ts";
import type { Operation } from "../../loaders/operation.ts";
import { OperationState } from "../../loaders/operation-state.ts";
import type { Context } from "../../schema/context.ts";
import { admit } from "./admission.ts";
import { Compiler } from "./compiler.ts";
import { EventStream } from "./event-stream.ts";
import type { Exchange } from "./exchange.ts";

const OPERATION_OVERHEAD_BYTES = 16 * KIB;

export interface OperationServices {
  callers: Callers;
  maxStreams: number;
  /** How long an operation waits for room. */
  patienceMs: number;
  metrics: Metrics;
}

const contextIn = (args: ExecutionArgs) => args.contextValue as Context & { exchange: Exchange };

/** The memory to set aside for one answer. Without a splicer, its solvers are held as text too. */
function workingBytes({ answerBytes, inputBytes }: OperationCost, { splicer }: Exchange): number {
  const bytes = OPERATION_OVERHEAD_BYTES + inputBytes + (splicer ? 1 : 2) * answerBytes;
  // Estimates run high, and whatever is within the limits must be able to get its turn.
  return Math.min(bytes, LIMITS.bytesInFlight / 2);
}

/** Admits each operation, ties it to its key's state, and runs it. */
export function createOperations({ callers, maxStreams, patienceMs, metrics }: OperationServices) {
  const compiler = new Compiler();
  const turnstile = new Turnstile();
  const documents = new HeldDocuments();
  const streams = new Capacity(maxStreams, LIMITS.smallCallerStreams);
  const waitingOperations = new Capacity(LIMITS.waitingOperations, LIMITS.smallCallerStreams);
  let openStreams = 0;

  async function waitForRoom(
    key: string,
    { cancellation, answerMemory }: Exchange,
    bytes: number,
  ): Promise<void> {
    const waiting = cancellation.child();
    try {
      if (!waitingOperations.claim(key, waiting).tryAdd(1)) throw overloaded();
      await answerMemory.add(bytes, patienceMs);
    } finally {
      waiting.cancel();
    }
  }

  function openStream(key: string, life: Cancellation): void {
    if (!streams.claim(key, life).tryAdd(1)) {
      throw limitExceeded(
        `This gateway holds ${maxStreams} open subscriptions (MAX_STREAMS), and has no more for this key.`,
      );
    }
    metrics.openStreams(++openStreams);
    life.onCancel(() => metrics.openStreams(--openStreams));
  }

  function operationOf(
    exchange: Exchange,
    lease: Lease | undefined,
    cost: OperationCost,
    cancellation: Cancellation,
  ): Operation {
    let noKey: Error | undefined;
    return {
      caller() {
        if (lease) return lease.caller;
        noKey ??= noUsableKey(exchange.authorization);
        throw noKey;
      },
      cancellation,
      isWatcher: exchange.operation?.type === "subscription",
      cost,
      metrics,
      onDelivered: (listener) => cancellation.onCancel(() => exchange.wasDelivered && listener()),
    };
  }

  async function execute(args: ExecutionArgs): Promise<ExecutionResult> {
    const context = contextIn(args);
    const { exchange } = context;
    const { operation, cost } = admit(args, exchange);
    const key = keyIn(exchange.authorization);
    // Without a key nothing is read, so there is nothing to set aside.
    if (key) {
      documents.hold(key, args.document, exchange.cancellation);
      const bytes = workingBytes(cost, exchange);
      if (!exchange.answerMemory.tryAdd(bytes)) await waitForRoom(key, exchange, bytes);
    }
    const lease = key ? callers.lease(key) : undefined;
    const state = new OperationState(operationOf(exchange, lease, cost, exchange.cancellation));
    context.loaders = new Loaders(state);
    exchange.state = state;
    try {
      const result = compiler.execute(args, operation);
      // After the root fields have started theirs, which come first when calls are few.
      if (operation.operation === "query")
        for (const start of cost.headStarts) start(context.loaders).catch(() => {});
      return await result;
    } finally {
      // The context lives until a slow client has taken the answer, and what was read need not.
      state.clear();
      // Not when the client leaves: a creation goes on without it.
      lease?.release();
    }
  }

  function subscribe(args: ExecutionArgs): EventStream {
    const context = contextIn(args);
    const { exchange } = context;
    const { operation, cost } = admit(args, exchange);
    const key = keyIn(exchange.authorization);
    const life = exchange.cancellation.child();
    if (key) {
      documents.hold(key, args.document, life);
      openStream(key, life);
    }
    const lease = key ? callers.lease(key) : undefined;
    life.onCancel(() => lease?.release());
    const state = new OperationState(operationOf(exchange, lease, cost, life));
    context.loaders = new Loaders(state);
    exchange.state = state;
    return new EventStream({
      args,
      resolveEvent: (event) => compiler.execute(args, operation, event),
      onEventDone: () => state.renew(),
      eventBytes: key ? workingBytes(cost, exchange) : 0,
      memory: exchange.answerMemory,
      patienceMs,
      turnstile,
      life,
    });
  }

  return { execute, subscribe };
}
