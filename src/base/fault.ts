import { GraphQLError } from "graphql";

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
  /** More for the error's `extensions`. */
  extensions?: Record<string, unknown>;
}

/**
 * One Fault may fail many operations, and the executor copies `extensions` by reference. So each read gives a new
 * object: otherwise what a plugin adds to one caller's error would show in another's.
 */
const EXTENSIONS: PropertyDescriptor = {
  enumerable: true,
  get(this: Fault) {
    const { upstreamStatus, upstreamCode, retryAt, extensions } = this.details;
    const { code, retryable } = this;
    return {
      code,
      retryable,
      upstreamStatus,
      upstreamCode,
      retryAt: retryAt && new Date(retryAt).toISOString(),
      ...extensions,
    };
  },
  set() {},
};

/**
 * An expected failure. Its message is shown to the caller, so it never holds a key, a URL or a raw body. It is a
 * GraphQLError so that plugins don't take it for a bug.
 */
export class Fault extends GraphQLError {
  readonly code: FaultCode;
  readonly details: FaultDetails;

  constructor(code: FaultCode, message: string, details: FaultDetails = {}) {
    // No stack: nobody reads it, it is most of an error's cost, and it keeps the objects in its frames alive.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
    this.code = code;
    this.details = details;
    Object.defineProperty(this, "extensions", EXTENSIONS);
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
