import type { ExecutionResult } from "graphql";
import { Fault } from "../../base/fault.ts";
import { causeOf, isBug } from "../errors.ts";

interface Http {
  status?: number;
  headers?: Record<string, string>;
}

/** As in Yoga, a plugin may set both in the `extensions.http` of a result or of an error. */
export function statusAndHeadersOf(result: ExecutionResult, isPlainJson: boolean): Required<Http> {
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
  const { code, http } = error.extensions ?? {};
  return http?.status && (!http.spec || code === "BAD_REQUEST") ? http.status : refused;
}
