import type { DocumentNode, ExecutionArgs, ExecutionResult } from "graphql";
import type { Cancellation } from "../base/cancellation.ts";
import { type Capacity, NO_KEY, overloaded } from "../base/capacity.ts";
import { KIB, limitExceeded } from "../base/limits.ts";
import type { Metrics } from "../base/metrics.ts";
import { keyIn, noUsableKey } from "../caller/bearer.ts";
import type { Callers } from "../caller/callers.ts";
import { Context } from "../schema/context.ts";
import { admit } from "./admission.ts";
import { Compiler } from "./compiler.ts";
import { parsedBytes } from "./document-cache.ts";
import { EventStream } from "./event-stream.ts";
import type { Exchange } from "./exchange.ts";
import type { OperationCost } from "./operation-cost.ts";
import { Turnstile } from "./turnstile.ts";

const OPERATION_OVERHEAD_BYTES = 16 * KIB;
const CALL_OVERHEAD_BYTES = 4 * KIB;
const USUAL_RUN_BYTES = 600_000;

export interface ExecutionServices {
  callers: Callers;
  bytesInFlight: Capacity;
  maxStreams: number;
  metrics: Metrics;
}

function exchangeIn(args: ExecutionArgs): Exchange {
  return (args.contextValue as { exchange: Exchange }).exchange;
}

/** The memory to set aside for producing one answer. */
function workingBytes({ answerBytes, calls, runs, selectsBulk }: OperationCost): number {
  const inputBytes = calls * CALL_OVERHEAD_BYTES + (selectsBulk ? runs * USUAL_RUN_BYTES : 0);
  return OPERATION_OVERHEAD_BYTES + Math.max(answerBytes, inputBytes);
}

/** Admits each operation, ties it to its key's state, and runs it. */
export function createOperations({ callers, bytesInFlight, maxStreams, metrics }: ExecutionServices) {
  const compiler = new Compiler();
  const turnstile = new Turnstile();
  const documentHolders = new WeakMap<DocumentNode, { count: number }>();
  let openStreams = 0;

  /** An operation keeps its document alive whatever the cache does, and many may share one. */
  function holdDocument(document: DocumentNode, until: Cancellation): void {
    const holders = documentHolders.get(document) ?? { count: 0 };
    if (holders.count === 0) bytesInFlight.count(NO_KEY, parsedBytes(document));
    documentHolders.set(document, holders);
    holders.count++;
    until.onCancel(() => {
      if (--holders.count === 0) bytesInFlight.count(NO_KEY, -parsedBytes(document));
    });
  }

  function leaseFor({ authorization }: Exchange) {
    const key = keyIn(authorization);
    const lease = key === undefined ? undefined : callers.lease(key);
    const caller = () => {
      if (!lease) throw noUsableKey(authorization);
      return lease.caller;
    };
    return { caller, release: () => lease?.release() };
  }

  async function execute(args: ExecutionArgs): Promise<ExecutionResult> {
    const exchange = exchangeIn(args);
    const { cancellation, splicer } = exchange;
    const { operation, cost } = admit(args, exchange);
    holdDocument(args.document, cancellation);
    if (!exchange.answerMemory.tryAdd(workingBytes(cost))) throw overloaded();
    const { caller, release } = leaseFor(exchange);
    try {
      const context = new Context({
        caller,
        cancellation,
        isWatcher: false,
        selectsBulk: cost.selectsBulk,
        splicer,
      });
      return await compiler.execute(args, operation, context);
    } finally {
      // Not when the client leaves: a creation goes on without it.
      release();
    }
  }

  function countStream(life: Cancellation): void {
    metrics.openStreams(++openStreams);
    life.onCancel(() => metrics.openStreams(--openStreams));
  }

  function subscribe(args: ExecutionArgs): EventStream {
    const exchange = exchangeIn(args);
    const { operation, cost } = admit(args, exchange);
    if (openStreams >= maxStreams) {
      throw limitExceeded(
        `This gateway holds ${maxStreams} open subscriptions (MAX_STREAMS), and all are in use.`,
      );
    }
    holdDocument(args.document, exchange.cancellation);
    const life = exchange.cancellation.child();
    countStream(life);
    const { caller, release } = leaseFor(exchange);
    life.onCancel(release);
    const watcher = { caller, cancellation: life, isWatcher: true, selectsBulk: cost.selectsBulk };
    return new EventStream({
      args: { ...args, contextValue: new Context(watcher) },
      resolveEvent: (state) => compiler.execute(args, operation, new Context(watcher), state),
      // Subscribers share the Run itself, so an event costs only its own text.
      eventBytes: cost.answerBytes,
      memory: exchange.answerMemory,
      turnstile,
      life,
    });
  }

  return { execute, subscribe };
}
