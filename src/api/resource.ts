import { badInput } from "../base/fault.ts";
import type { ApiRoute } from "../base/metrics.ts";
import { LIMITS } from "../limits/limits.ts";

export const PLAYGROUND_PATH =
  "/competitions/mathematics-distillation-challenge-equational-theories-stage2/playground";

/** Something that can be read from the API. Two resources with one path are the same. */
export interface Resource<Value> {
  route: ApiRoute;
  /** Below PLAYGROUND_PATH, with its query string. */
  path: string;
  /** The Run that a 404 for this resource speaks of. */
  runId?: string;
  /** `sentAt` is when the request went out, by the API's clock. */
  decode(body: Buffer, sentAt: number): Value;
}

/** Whether only the account's own key can read it. A problem set might be open to anyone. */
export function isPrivate({ route }: Resource<unknown>): boolean {
  return route !== "problems";
}

/** An id without the spaces around it. An empty one, `.` and `..` would change the route, encoded or not. */
export function cleanId(typed: string, what: string): string {
  // The length comes first: 250 aliases can each be given the same 4 MB of spaces.
  const id = typed.length > LIMITS.idLength ? "" : typed.trim();
  if (id === "" || id === "." || id === ".." || !id.isWellFormed()) {
    throw badInput(
      `${what} is 1 to ${LIMITS.idLength} characters of valid Unicode, other than "." and "..".`,
    );
  }
  return id;
}

export function pathSegment(id: string, what: string): string {
  return encodeURIComponent(cleanId(id, what));
}
