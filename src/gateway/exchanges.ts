import { setTimeout as delay } from "node:timers/promises";
import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import type { Logger } from "pino";
import { Cancellation } from "../base/cancellation.ts";
import type { Metrics } from "../base/metrics.ts";
import { keyIn } from "../caller/bearer.ts";
import { type Claim, NO_KEY } from "../limits/capacity.ts";
import { type Bounds, KIB, LIMITS } from "../limits/limits.ts";
import type { Engine } from "./execution/engine.ts";
import { codeOf, formatResult } from "./execution/errors.ts";
import type { Exchange } from "./execution/exchange.ts";
import type { Config } from "./settings.ts";
import { Splicer, sizeOf } from "./splicer.ts";

export const SMALL_REQUEST_BYTES = 64 * KIB;

export type Outcome = ExecutionResult | AsyncIterable<ExecutionResult>;

export interface OpenExchange extends Exchange {
  startedAt: number;
  requestMemory: Claim;
  /** Keeps the request counted, and the gateway from closing, until the returned function is called. */
  hold(): () => void;
}

interface Services {
  config: Config;
  bounds: Bounds;
  engine: Engine;
  metrics: Metrics;
  log: Logger;
  splices: boolean;
}

/** What both doors do with an operation: count its memory, record it, encode it, and wait for it at the end. */
export class Exchanges {
  isReady = true;
  /** Cancelled to break off streams. */
  readonly serving = new Cancellation();
  /** Cancelled once nothing more will be waited for. */
  readonly life = new Cancellation();
  /** Exchanges and closing sockets that a shutdown waits for. */
  busy = 0;

  constructor(readonly services: Services) {}

  open(arrival: Omit<Exchange, "answerMemory">): OpenExchange {
    const { authorization, cancellation } = arrival;
    const { bytesInFlight } = this.services.engine;
    const holder = keyIn(authorization) ?? NO_KEY;
    const over = new Cancellation();
    let holds = 0;
    const release = () => {
      this.busy--;
      if (--holds === 0) over.cancel();
    };
    const hold = () => {
      this.busy++;
      holds++;
      return release;
    };
    cancellation.onCancel(hold());
    return Object.assign(arrival, {
      startedAt: performance.now(),
      splicer: this.services.splices ? new Splicer() : undefined,
      // A share of its own, or a key's requests could fill the very room that they are waiting for.
      requestMemory: bytesInFlight.claim(`${holder} requests`, over),
      answerMemory: bytesInFlight.claim(holder, cancellation),
      hold,
    });
  }

  /** Counts bytes that have arrived. If there is no room for them and those `ahead`, the promise waits for it. */
  receive(memory: Claim, bytes: number, ahead = 0): Promise<void> | undefined {
    memory.set(bytes);
    // Made-up keys are free, and their large requests must not fill the room that is kept for small ones.
    const margin = bytes + ahead > SMALL_REQUEST_BYTES ? LIMITS.smallCallerBytes : 0;
    const dropMargin = () => memory.set(bytes + ahead);
    const room = memory.add(ahead + margin, this.services.config.UPSTREAM_TIMEOUT_MS);
    if (!room) dropMargin();
    return room?.then(dropMargin);
  }

  record(outcome: Outcome, { requestId, transport, operation, startedAt }: OpenExchange): void {
    const { metrics, log } = this.services;
    const errors = isAsyncIterable(outcome) ? [] : (outcome.errors ?? []);
    metrics.operation(transport, operation?.type ?? "invalid", errors.length === 0);
    if (!log.isLevelEnabled("debug")) return;
    const [ms, codes] = [Math.round(performance.now() - startedAt), [...new Set(errors.map(codeOf))]];
    log.debug({ requestId, transport, ...operation, ms, errors: codes }, "Operation");
  }

  /** A result's bytes between `before` and `after`, which count in place of the estimate from now on. */
  encode(result: ExecutionResult, exchange: Exchange, before = "", after = ""): Buffer[] {
    const formatted = formatResult(result, exchange.requestId, this.services.log);
    const pieces = (exchange.splicer ?? new Splicer()).encode(formatted, before, after);
    exchange.answerMemory.set(sizeOf(pieces));
    return pieces;
  }

  /** Breaks off streams, and waits for all other work. A creation and the reads after it have a deadline each. */
  async drain(isIdle = () => true): Promise<void> {
    this.isReady = false;
    this.serving.cancel();
    const atMostMs = this.life.reason ? 0 : 2 * this.services.config.UPSTREAM_TIMEOUT_MS + 500;
    await waitUntil(() => isIdle() && this.busy === 0, atMostMs);
    this.life.cancel();
  }

  async close(): Promise<void> {
    await this.drain();
    await this.services.engine.dispose();
  }
}

export async function waitUntil(isSo: () => boolean, atMostMs: number): Promise<void> {
  const giveUpAt = performance.now() + atMostMs;
  while (!isSo() && performance.now() < giveUpAt) await delay(10);
}
