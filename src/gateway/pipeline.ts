import type { ExecutionResult, FormattedExecutionResult } from "graphql";
import { createYoga, type GraphQLParams, isAsyncIterable, type Plugin } from "graphql-yoga";
import type { Logger } from "pino";
import type { Cancellation } from "../base/cancellation.ts";
import type { Capacity } from "../base/capacity.ts";
import type { Metrics } from "../base/metrics.ts";
import { createDocumentCache } from "../execution/document-cache.ts";
import type { Engine } from "../execution/engine.ts";
import { codeOf, failure, formatResult } from "../execution/errors.ts";
import type { Exchange } from "../execution/exchange.ts";
import { schema } from "../schema/schema.ts";
import { useDocumentLimits } from "./plugins/use-document-limits.ts";
import { useKnownQueries } from "./plugins/use-known-queries.ts";
import { useTrustedDocuments } from "./plugins/use-trusted-documents.ts";

export type Outcome = ExecutionResult | AsyncIterableIterator<ExecutionResult>;

export interface PipelineOptions {
  engine: Engine;
  metrics: Metrics;
  trustedDocuments: ReadonlyMap<string, string> | undefined;
  log: Logger;
}

export interface TransportServices {
  pipeline: Pipeline;
  bytesInFlight: Capacity;
  stalledClientMs: number;
  /** Cancelled when the process is about to exit. */
  serving: Cancellation;
}

/** The one road from an operation's parameters to its results, whichever transport they came by. */
export class Pipeline {
  readonly #yoga;
  /** Yoga wants a Request, and looks only at its method. These two have no headers, and so no key. */
  readonly #requests;
  #running = 0;

  constructor(private readonly options: PipelineOptions) {
    const documentCache = createDocumentCache();
    const { execute, subscribe } = options.engine;
    this.#yoga = createYoga<{ exchange: Exchange }>({
      schema,
      plugins: [
        // First, since it supplies the document that the others work on.
        ...(options.trustedDocuments ? [useTrustedDocuments(options.trustedDocuments)] : []),
        useDocumentLimits(documentCache),
        useKnownQueries(documentCache, execute),
        {
          onExecute: ({ setExecuteFn }) => setExecuteFn(execute),
          onSubscribe: ({ setSubscribeFn }) => setSubscribeFn(subscribe),
        } satisfies Plugin,
      ],
      parserAndValidationCache: { documentCache, errorCache: { get: () => undefined, set() {} } },
      // errors.ts masks and logs, since some errors arise before Yoga has seen the operation.
      maskedErrors: false,
      logging: false,
    });
    const request = (method: string) => new this.#yoga.fetchAPI.Request("http://gateway/graphql", { method });
    this.#requests = { GET: request("GET"), POST: request("POST") };
  }

  /** Queries and mutations that have not ended, including any whose client has gone. */
  get running(): number {
    return this.#running;
  }

  /** Never rejects. `readParams` is the transport's part, so that its refusals are counted and logged too. */
  async run(readParams: () => GraphQLParams | Promise<GraphQLParams>, exchange: Exchange): Promise<Outcome> {
    const startedAt = performance.now();
    this.#running++;
    let outcome: Outcome;
    try {
      const operation = { params: await readParams(), request: this.#requests[exchange.method] };
      outcome = (await this.#yoga.getResultForParams(operation, { exchange })) as Outcome;
    } catch (error) {
      outcome = failure(error);
    }
    this.#running--;
    this.#record(outcome, exchange, startedAt);
    return outcome;
  }

  format(result: ExecutionResult, requestId: string): FormattedExecutionResult {
    return formatResult(result, requestId, this.options.log);
  }

  #record(outcome: Outcome, { requestId, transport, operation }: Exchange, startedAt: number): void {
    const { metrics, log } = this.options;
    const errors = isAsyncIterable(outcome) ? [] : (outcome.errors ?? []);
    metrics.operation(transport, operation?.type ?? "invalid", errors.length === 0);
    if (!log.isLevelEnabled("debug")) return;
    const ms = Math.round(performance.now() - startedAt);
    log.debug(
      { requestId, transport, ...operation, ms, errors: [...new Set(errors.map(codeOf))] },
      "Operation",
    );
  }
}
