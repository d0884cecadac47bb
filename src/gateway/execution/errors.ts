import {
  type ExecutionResult,
  type FormattedExecutionResult,
  GraphQLError,
  type GraphQLFormattedError,
} from "graphql";
import type { Logger } from "pino";
import { Fault } from "../../base/fault.ts";

const MAX_MESSAGE_LENGTH = 600;
/** graphql-js gives a resolver's bad value the same class as a caller's mistake, so only its words tell. */
const BAD_OUTPUT = /cannot represent|^Expected (Iterable|value of type)|^(Abstract|Runtime Object) type/;

export function failure(error: unknown): { errors: readonly GraphQLError[] } {
  if (error instanceof GraphQLError) return { errors: [error] };
  const originalError = error instanceof Error ? error : new Error(String(error));
  return { errors: [new GraphQLError(originalError.message, { originalError })] };
}

function causeOf(error: Error): Error {
  return error instanceof GraphQLError && error.originalError ? causeOf(error.originalError) : error;
}

/** Whether nobody meant the caller to see this error. */
function isBug(error: GraphQLError): boolean {
  const cause = causeOf(error);
  if (cause instanceof Fault) return false;
  if (!(error instanceof GraphQLError) || error.extensions?.unexpected) return true;
  if (error.extensions?.code) return false;
  if (!(cause instanceof GraphQLError)) return true;
  if (!error.path) return false;
  // graphql-jit gives no cause for what it raises itself: a bad value, or a null for a required argument.
  return error.originalError ? BAD_OUTPUT.test(error.message) : !error.message.startsWith("Argument ");
}

/** graphql-js quotes a bad value whole, which may be a 500 KB solver, and gives the reason after it. */
function shortened(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  return `${message.slice(0, MAX_MESSAGE_LENGTH / 3)} … ${message.slice(-MAX_MESSAGE_LENGTH / 3)}`;
}

export function codeOf(error: GraphQLError): unknown {
  const cause = causeOf(error);
  if (cause instanceof Fault) return cause.code;
  // Yoga names its own refusals. What graphql-js raises without a code is a value that it can't take.
  return isBug(error) ? "INTERNAL_SERVER_ERROR" : (error.extensions?.code ?? "BAD_USER_INPUT");
}

/** Logs the stack, and returns what the caller is told in its place. */
export function reportBug(error: unknown, requestId: string, log: Logger): string {
  log.error(
    { requestId, stack: error instanceof Error ? causeOf(error).stack : `${error}` },
    "Unexpected error",
  );
  return `The gateway hit a bug. Please report it, with the request id ${requestId}.`;
}

function formatError(error: GraphQLError, maskOf: (bug: Error) => string): GraphQLFormattedError {
  const { locations, path } = error;
  const code = codeOf(error);
  if (isBug(error))
    return { message: maskOf(error), locations, path, extensions: { code, retryable: false } };
  const cause = causeOf(error);
  const fault = cause instanceof Fault ? cause : undefined;
  const { upstreamStatus, upstreamCode, retryAt } = fault?.details ?? {};
  const { http: _, ...given } = error.extensions ?? {};
  const extensions = fault
    ? {
        code,
        retryable: fault.retryable,
        upstreamStatus,
        upstreamCode,
        retryAt: retryAt && new Date(retryAt).toISOString(),
      }
    : { code, retryable: false, ...given };
  return { message: shortened(error.message), locations, path, extensions };
}

/** What goes on the wire, through every door: each error coded, and anything unforeseen masked and logged. */
export function formatResult(
  result: ExecutionResult,
  requestId: string,
  log: Logger,
): FormattedExecutionResult {
  const { data } = result;
  // Yoga swallows a thrown AbortError, and leaves neither data nor errors.
  const { errors } = data === undefined && !result.errors?.length ? failure("An empty result") : result;
  // A bug in a list recurs for each item, so only an answer's first is logged.
  let mask: string | undefined;
  const maskOf = (bug: Error) => (mask ??= reportBug(bug, requestId, log));
  const { http: _, ...extensions } = result.extensions ?? {};
  return {
    errors: errors?.length ? errors.map((error) => formatError(error, maskOf)) : undefined,
    data,
    extensions: Object.keys(extensions).length > 0 ? extensions : undefined,
  };
}

interface Http {
  status?: number;
  headers?: Record<string, string>;
}

/** The status and headers of an answer. As in Yoga, a plugin may set them in `extensions.http`. */
export function httpOf(result: ExecutionResult, isPlainJson: boolean): Required<Http> {
  const asked = result.extensions?.http as Http | undefined;
  const status = asked?.status ?? statusOf(result, isPlainJson);
  const headers: Record<string, string> = {};
  for (const http of [asked, result.errors?.[0]?.extensions?.http]) {
    for (const [name, value] of Object.entries(http?.headers ?? {})) headers[name.toLowerCase()] = `${value}`;
  }
  if (status === 405) headers.allow = "GET, POST";
  return { status, headers };
}

/** A client that only knows `application/json` expects 200 for any well-formed request, even a refused one. */
function statusOf({ data, errors = [] }: ExecutionResult, isPlainJson: boolean): number {
  const [error] = errors;
  if (data !== undefined) return 200;
  if (!error || isBug(error)) return 500;
  const cause = causeOf(error);
  const refused = isPlainJson ? 200 : 400;
  if (cause instanceof Fault) return cause.details.httpStatus ?? refused;
  const { code, http } = error.extensions;
  return http?.status && (!http.spec || code === "BAD_REQUEST") ? http.status : refused;
}
