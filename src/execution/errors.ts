import {
  type ExecutionResult,
  type FormattedExecutionResult,
  GraphQLError,
  type GraphQLFormattedError,
} from "graphql";
import type { Logger } from "pino";
import { Fault } from "../base/fault.ts";

const MAX_MESSAGE_LENGTH = 600;

export function failure(error: unknown): ExecutionResult {
  if (error instanceof GraphQLError) return { errors: [error] };
  const originalError = error instanceof Error ? error : new Error(String(error));
  return { errors: [new GraphQLError(originalError.message, { originalError })] };
}

function causeOf(error: Error): Error {
  return error instanceof GraphQLError && error.originalError ? causeOf(error.originalError) : error;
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
  return cause instanceof GraphQLError
    ? (error.extensions?.code ?? "BAD_USER_INPUT")
    : "INTERNAL_SERVER_ERROR";
}

function formatError(error: GraphQLError, requestId: string, log: Logger): GraphQLFormattedError {
  const { locations, path } = error;
  const cause = causeOf(error);
  const fault = cause instanceof Fault ? cause : undefined;
  const { upstreamStatus, upstreamCode, retryAt } = fault?.details ?? {};
  const extensions = {
    code: codeOf(error),
    retryable: fault?.retryable ?? false,
    upstreamStatus,
    upstreamCode,
    retryAt: retryAt && new Date(retryAt).toISOString(),
  };
  if (fault || cause instanceof GraphQLError)
    return { message: shortened(error.message), locations, path, extensions };
  log.error({ requestId, stack: cause.stack }, "Unexpected error");
  const message = `The gateway hit a bug. Please report it, with the request id ${requestId}.`;
  return { message, locations, path, extensions };
}

/** What goes on the wire, on every transport: each error coded, and anything unforeseen masked and logged. */
export function formatResult(
  result: ExecutionResult,
  requestId: string,
  log: Logger,
): FormattedExecutionResult {
  const { data, errors } = result;
  return errors?.length
    ? { errors: errors.map((error) => formatError(error, requestId, log)), data }
    : { data };
}

/**
 * The status under GraphQL over HTTP. A client that only knows `application/json` expects 200
 * for any well-formed request, even one that was refused.
 */
export function httpStatusOf({ data, errors = [] }: ExecutionResult, isPlainJson: boolean): number {
  const [error] = errors;
  if (data !== undefined || !error) return 200;
  const cause = causeOf(error);
  const refused = isPlainJson ? 200 : 400;
  if (cause instanceof Fault) return cause.details.httpStatus ?? refused;
  if (!(cause instanceof GraphQLError)) return 500;
  const { code, http } = error.extensions;
  return http?.status && (!http.spec || code === "BAD_REQUEST") ? http.status : refused;
}
