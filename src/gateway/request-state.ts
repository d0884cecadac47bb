import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { Cancellation } from "../base/cancellation.ts";
import type { Fault } from "../base/fault.ts";
import type { Transport } from "../base/metrics.ts";
import { keyIn, noUsableKey } from "../caller/bearer.ts";
import { RequestClaims } from "../limits/request-claims.ts";
import type { OperationState } from "../loaders/operation-state.ts";
import { codeOf, formatResult } from "./errors.ts";
import type { Services } from "./services.ts";
import { type KeySource, noSessionKey } from "./session-keys.ts";

/** Where the context holds it. A symbol keeps it out of resolvers' way, and survives a copy of the context. */
export const REQUEST_STATE = Symbol("requestState");

export function requestStateOf(context: unknown): RequestState | undefined {
  return (context as { [REQUEST_STATE]?: RequestState } | undefined)?.[REQUEST_STATE];
}

export type Outcome = ExecutionResult | AsyncIterable<ExecutionResult>;

/** What a transport knows of a request when it arrives. */
export interface Arrival {
  requestId: string;
  authorization: unknown;
  /** False for clients that send an operation again when they reconnect. */
  mayMutate: boolean;
  mayStream: boolean;
  /** Cancelled once the answer has been sent, or the client has gone. */
  cancellation: Cancellation;
}

/** Turns an answer's JSON into bytes. The command's splicing plugin sets one, to add JSON that is already encoded. */
export interface Encoder {
  /** How many bytes `encode` will add. */
  readonly addedBytes: number;
  encode(json: string): Buffer[];
}

/** One operation, from its arrival until its answer has left. Each transport makes one, and admission fills it in. */
export class RequestState {
  readonly requestId: string;
  readonly cancellation: Cancellation;
  readonly claims: RequestClaims;
  encoder: Encoder | undefined;
  operation: { type: "query" | "mutation" | "subscription"; name: string | undefined } | undefined;
  loaderState: OperationState | undefined;
  readonly #startedAt = performance.now();
  /** Cancelled once the client has gone and the work has ended. A creation can outlast its client. */
  readonly #finished = new Cancellation();
  #holds = 0;
  #key: string | undefined;
  #hasData = false;
  #wasDelivered = false;

  constructor(
    readonly services: Services,
    readonly arrival: Arrival,
  ) {
    this.requestId = arrival.requestId;
    this.cancellation = arrival.cancellation;
    this.claims = new RequestClaims(
      services.pools,
      services.timeoutMs,
      this.cancellation,
      this.#finished,
      (key, waiting) => services.callers.cancelIfKeyIsRefused(key, waiting),
    );
    this.#setKey(services.sessionKeyOf ? undefined : keyIn(arrival.authorization));
    this.cancellation.onCancel(this.hold());
  }

  get key(): string | undefined {
    return this.#key;
  }

  /** Asks the host for the key, if it has given `resolveKey`. */
  resolveKey(source: KeySource): Promise<void> | undefined {
    return this.services.sessionKeyOf?.(source).then((key) => this.#setKey(key));
  }

  missingKey(): Fault {
    return this.services.sessionKeyOf ? noSessionKey() : noUsableKey(this.arrival.authorization);
  }

  /** Keeps the request counted, and the gateway from closing, until the returned function is called. */
  hold(): () => void {
    this.#holds++;
    const releaseShutdown = this.services.shutdown.hold();
    return () => {
      releaseShutdown();
      if (--this.#holds === 0) this.#finished.cancel();
    };
  }

  /** A result's bytes between `before` and `after`. From now on they are counted in place of the estimate. */
  encode(result: ExecutionResult, before = "", after = ""): Buffer[] {
    this.#hasData = false;
    const json = before + JSON.stringify(formatResult(result, this.requestId, this.services.log)) + after;
    const pieces = this.encoder?.encode(json) ?? [Buffer.from(json)];
    this.claims.answer.set(sizeOf(pieces));
    this.#hasData = result.data !== undefined;
    return pieces;
  }

  /**
   * Ends the request after its whole answer has gone out on a live connection. Paying once depends on this: until
   * a creation's answer is delivered, the same request again is a resend, and gets the same Run. An answer
   * without data, as when a plugin throws after the creation, has not told the client of its Run.
   */
  endAsSent(): void {
    if (!this.cancellation.reason) this.#wasDelivered = this.#hasData;
    this.cancellation.cancel();
  }

  onDelivered(listener: () => void): void {
    this.cancellation.onCancel(() => this.#wasDelivered && listener());
  }

  /** Counts the operation in the metrics, and logs it. */
  record(transport: Transport, outcome: Outcome): void {
    const { metrics, log } = this.services;
    const errors = isAsyncIterable(outcome) ? [] : (outcome.errors ?? []);
    metrics.operation(transport, this.operation?.type ?? "invalid", errors.length === 0);
    if (!log.isLevelEnabled("debug")) return;
    const ms = Math.round(performance.now() - this.#startedAt);
    const codes = [...new Set(errors.map(codeOf))];
    log.debug({ requestId: this.requestId, transport, ...this.operation, ms, errors: codes }, "Operation");
  }

  #setKey(key: string | undefined): void {
    this.#key = key;
    this.claims.chargeTo(key);
  }
}

export function sizeOf(pieces: readonly Buffer[]): number {
  return pieces.reduce((size, piece) => size + piece.length, 0);
}
