import { type ExecutionResult, type FormattedExecutionResult, GraphQLError } from "graphql";
import type { Logger } from "pino";
import { Fault } from "../base/fault.ts";

const MAX_MESSAGE_LENGTH = 600;
/** The executor gives a resolver's bad value the same class as a caller's mistake, so only the message tells. */
const BAD_OUTPUT = /cannot represent|^Expected (Iterable|value of type)|^(Abstract|Runtime Object) type/;

/** A result for something that was thrown. A Fault is wrapped, because plugins change errors and it may be shared. */
export function failure(error: unknown): { errors: readonly GraphQLError[] } {
  if (error instanceof GraphQLError && !(error instanceof Fault)) return { errors: [error] };
  const originalError = error instanceof Error ? error : new Error(String(error));
  return { errors: [new GraphQLError(originalError.message, { originalError })] };
}

/** Envelop's errors are GraphQLErrors by name only. */
function isGraphQLError(error: unknown): error is GraphQLError {
  return error instanceof GraphQLError || (error instanceof Error && error.name === "GraphQLError");
}

export function causeOf(error: Error): Error {
  return isGraphQLError(error) && error.originalError ? causeOf(error.originalError) : error;
}

/** Whether nobody meant the caller to see this error. */
export function isBug(error: GraphQLError): boolean {
  const cause = causeOf(error);
  if (cause instanceof Fault) return false;
  if (!isGraphQLError(error) || error.extensions?.unexpected) return true;
  if (error.extensions?.code) return false;
  return !isGraphQLError(cause) || (error.path !== undefined && BAD_OUTPUT.test(error.message));
}

export function codeOf(error: GraphQLError): unknown {
  const cause = causeOf(error);
  if (cause instanceof Fault) return cause.code;
  if (isBug(error)) return "INTERNAL_SERVER_ERROR";
  // With no code, a real GraphQLError refuses the caller's input, and Envelop's kind stands for a bug that it masked.
  return (
    error.extensions?.code ?? (cause instanceof GraphQLError ? "BAD_USER_INPUT" : "INTERNAL_SERVER_ERROR")
  );
}

/** Logs the stack, and returns what the caller is told in its place. */
export function reportBug(error: unknown, requestId: string, log: Logger): string {
  log.error(
    { requestId, stack: error instanceof Error ? causeOf(error).stack : `${error}` },
    "Unexpected error",
  );
  return `The gateway hit a bug. Please report it, with the request id ${requestId}.`;
}

/** graphql-js quotes a bad value whole, which may be a 500 KB solver, and gives the reason after it. */
function shortened(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  return `${message.slice(0, MAX_MESSAGE_LENGTH / 3)} … ${message.slice(-MAX_MESSAGE_LENGTH / 3)}`;
}

/** Gives each error a code, and logs and masks bugs. */
function formatErrors(errors: readonly GraphQLError[], requestId: string, log: Logger) {
  // A bug in a list recurs for each item, so only an answer's first is logged.
  let mask: string | undefined;
  return errors.map((error) => {
    const { locations, path } = error;
    const defaults = { code: codeOf(error), retryable: false };
    if (isBug(error)) {
      mask ??= reportBug(error, requestId, log);
      return { message: mask, locations, path, extensions: defaults };
    }
    const cause = causeOf(error);
    const { http: _, ...given } = error.extensions ?? {};
    const extensions = { ...defaults, ...given, ...(cause instanceof Fault && cause.extensions) };
    return { message: shortened(error.message), locations, path, extensions };
  });
}

/** What a transport sends. It runs after every plugin, so it also covers what one throws or adds late. */
export function formatResult(
  result: ExecutionResult,
  requestId: string,
  log: Logger,
): FormattedExecutionResult {
  const { data } = result;
  // Yoga swallows a thrown AbortError, and leaves neither data nor errors.
  const { errors } = data === undefined && !result.errors?.length ? failure("An empty result") : result;
  const { http: _, ...extensions } = result.extensions ?? {};
  return {
    errors: errors?.length ? formatErrors(errors, requestId, log) : undefined,
    data,
    extensions: Object.keys(extensions).length > 0 ? extensions : undefined,
  };
}

/** The same errors as GraphQLErrors, for a result that other code will send. */
export function maskErrors(errors: readonly GraphQLError[], requestId: string, log: Logger): GraphQLError[] {
  return formatErrors(errors, requestId, log).map(({ message, path, extensions }, index) => {
    const { nodes, source, positions } = errors[index] as GraphQLError;
    return new GraphQLError(message, { nodes, source, positions, path, extensions });
  });
}
