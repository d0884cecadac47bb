import { z } from "zod";
import { Cancellation, sleep } from "../base/cancellation.ts";
import { Fault, isFault } from "../base/fault.ts";
import type { ApiOutcome, Metrics } from "../base/metrics.ts";
import type { Pools } from "../limits/pools.ts";
import type { Answer, NoAnswer } from "./answer.ts";
import { unreachable } from "./connection-faults.ts";
import type { ProxySettings } from "./connections.ts";
import { type RateLimit, rateLimitOf } from "./rate-limit.ts";
import { outcomeUnknown, refusalIn, timedOut } from "./refusals.ts";
import type { Resource } from "./resource.ts";
import { dataDecoder } from "./shapes.ts";
import { Transport } from "./transport.ts";

const NO_BYTES = Buffer.alloc(0);
const RETRY_WAITS_MS = [150, 500];
/** 520 to 524 are how Cloudflare reports a failing origin. */
const TRANSIENT_STATUSES = [502, 503, 504, 520, 521, 522, 523, 524];

export interface NewRun {
  solverCode: string;
  solverName: string;
  allowedModels: string[];
  problemIds: string[];
}

/** Follows the tries of one read. */
export interface Tries {
  /** Called as a try goes out. The function that it returns is called when that try ends. */
  begin(): (answered: { status: number; rateLimit: RateLimit } | undefined) => void;
  mayRetry(): boolean;
}

export interface ApiClientOptions {
  apiUrl: URL;
  proxy: ProxySettings;
  timeoutMs: number;
  metrics: Metrics;
  pools: Pools;
}

const creation: Resource<{ runId: string }> = {
  route: "create_run",
  path: "/runs",
  decode: dataDecoder(z.object({ runId: z.string().min(1) })),
};

/** The REST API. It remembers nothing between calls. */
export class ApiClient {
  readonly #transport: Transport;

  constructor(private readonly options: ApiClientOptions) {
    this.#transport = new Transport(options.apiUrl, options.proxy, options.pools);
  }

  async read<Value>(
    resource: Resource<Value>,
    key: string,
    cancellation: Cancellation,
    tries: Tries,
  ): Promise<Value> {
    const call = this.#withDeadline(cancellation.child());
    try {
      for (let retries = 0; ; retries++) {
        const report = tries.begin();
        const outcome = await this.#transport.send({ method: "GET", path: resource.path, key }, call);
        report("status" in outcome ? { status: outcome.status, rateLimit: rateLimitOf(outcome) } : undefined);
        const value = this.#interpret(resource, outcome, key);
        // The promise for it may outlive this call by a long time, as RunParts explains.
        if ("body" in outcome) outcome.body = NO_BYTES;
        if (!(value instanceof Fault)) return value;
        const waitMs = RETRY_WAITS_MS[retries];
        if (waitMs === undefined || !isWorthRetrying(value)) throw value;
        await sleep(waitMs * (0.5 + Math.random() / 2), call);
        if (!tries.mayRetry()) throw value;
      }
    } finally {
      call.cancel();
    }
  }

  /** Spends credits, so it is sent once, and nothing but the deadline stops it. Resolves to the Run's id. */
  async createRun(
    { solverCode, solverName, allowedModels, problemIds }: NewRun,
    key: string,
  ): Promise<string> {
    const body = JSON.stringify({ solverCode, solverName, allowedModels, problemIds });
    const call = this.#withDeadline(new Cancellation());
    const outcome = await this.#transport.send({ method: "POST", path: creation.path, key, body }, call);
    call.cancel();
    const created = this.#interpret(creation, outcome, key);
    if (!(created instanceof Fault)) return created.runId;
    throw mayHaveCreated(outcome) ? outcomeUnknown(created) : created;
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  #withDeadline(call: Cancellation): Cancellation {
    const { timeoutMs } = this.options;
    const deadline = setTimeout(() => call.cancel(timedOut(timeoutMs)), timeoutMs);
    call.onCancel(() => clearTimeout(deadline));
    return call;
  }

  #interpret<Value>(resource: Resource<Value>, outcome: Answer | NoAnswer, key: string): Value | Fault {
    const value =
      "failure" in outcome
        ? unreachable(outcome, this.#transport.isProxied)
        : valueIn(outcome, resource, key);
    this.options.metrics.apiCall(resource.route, value instanceof Fault ? outcomeOf(value) : "ok");
    return value;
  }
}

function valueIn<Value>(outcome: Answer, resource: Resource<Value>, key: string): Value | Fault {
  if (outcome.status >= 300) return refusalIn(outcome, key, resource.route);
  try {
    if (outcome.body instanceof Fault) throw outcome.body;
    return resource.decode(outcome.body, outcome.sentAt + outcome.clockLead);
  } catch (error) {
    if (error instanceof Fault)
      return new Fault(error.code, error.message, { upstreamStatus: outcome.status });
    throw error;
  }
}

function isWorthRetrying({ code, retryable, details: { upstreamStatus, retryAt } }: Fault): boolean {
  if (code !== "UPSTREAM_UNAVAILABLE" || !retryable || retryAt !== undefined) return false;
  return upstreamStatus === undefined || TRANSIENT_STATUSES.includes(upstreamStatus);
}

function mayHaveCreated(outcome: Answer | NoAnswer): boolean {
  if ("failure" in outcome) return outcome.wasSent;
  // Of the redirects, only 303 says that the request was carried out.
  return outcome.status < 300 || outcome.status === 303 || outcome.status >= 500;
}

function outcomeOf(fault: Fault): ApiOutcome {
  const status = fault.details.upstreamStatus;
  if (isFault(fault, "UPSTREAM_TIMEOUT")) return "timeout";
  if (isFault(fault, "CANCELLED")) return "abandoned";
  if (status === undefined) return "network_fault";
  if (status < 300) return "invalid_response";
  if (status < 400) return "redirect";
  if (status < 500) return status === 429 ? "rate_limited" : "client_error";
  return "server_error";
}
