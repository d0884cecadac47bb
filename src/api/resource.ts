import { badInput } from "../base/fault.ts";
import type { ApiRoute } from "../base/metrics.ts";

export const PLAYGROUND_PATH =
  "/competitions/mathematics-distillation-challenge-equational-theories-stage2/playground";

const MAX_ID_LENGTH = 512;

/** Something that can be read from the API. Two resources with one path are the same. */
export interface Resource<Value> {
  route: ApiRoute;
  /** Below PLAYGROUND_PATH, with its query string. */
  path: string;
  /** The Run that a 404 for this resource speaks of. */
  runId?: string;
  decode(body: Buffer): Value;
}

/** Encoding alone is not enough: an empty id, `.` and `..` would still change the route. */
export function pathSegment(id: string, what: string): string {
  if (id === "" || id === "." || id === ".." || id.length > MAX_ID_LENGTH || !id.isWellFormed()) {
    throw badInput(
      `A ${what} is 1 to ${MAX_ID_LENGTH} characters of valid Unicode, other than "." and "..".`,
    );
  }
  return encodeURIComponent(id);
}
