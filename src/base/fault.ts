export type FaultCode =
  | "UNAUTHENTICATED"
  | "FORBIDDEN"
  | "NOT_FOUND"
  | "BAD_REQUEST"
  | "BAD_USER_INPUT"
  | "RATE_LIMITED"
  | "UPSTREAM_REJECTED"
  | "UPSTREAM_UNAVAILABLE"
  | "UPSTREAM_TIMEOUT"
  | "UPSTREAM_INVALID_RESPONSE"
  | "OUTCOME_UNKNOWN"
  | "LIMIT_EXCEEDED"
  | "OVERLOADED"
  | "CANCELLED";

const RETRYABLE: ReadonlySet<FaultCode> = new Set([
  "RATE_LIMITED",
  "UPSTREAM_UNAVAILABLE",
  "UPSTREAM_TIMEOUT",
  "OVERLOADED",
]);

export interface FaultDetails {
  upstreamStatus?: number;
  upstreamCode?: string;
  /** The API's own words, made safe to show. */
  upstreamMessage?: string;
  /** The refusal came in the API's own error envelope, and so not from a proxy. */
  isFromApi?: boolean;
  /** Epoch milliseconds. */
  retryAt?: number;
  /** Where the code alone doesn't settle it. */
  retryable?: boolean;
  /** The status of our own answer, when the fault refuses a whole HTTP request. */
  httpStatus?: number;
}

/** An expected failure. Its message is shown to the caller, so it never holds a key, a URL or a raw body. */
export class Fault extends Error {
  override readonly name = "Fault";

  constructor(
    readonly code: FaultCode,
    message: string,
    readonly details: FaultDetails = {},
  ) {
    super(message);
  }

  get retryable(): boolean {
    return this.details.retryable ?? RETRYABLE.has(this.code);
  }
}

export function isFault<Code extends FaultCode>(
  error: unknown,
  ...codes: Code[]
): error is Fault & { code: Code } {
  return error instanceof Fault && codes.includes(error.code as Code);
}

export function badInput(message: string): Fault {
  return new Fault("BAD_USER_INPUT", message);
}
