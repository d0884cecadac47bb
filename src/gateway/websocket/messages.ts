import { findMembers } from "../../base/json/bytes.ts";
import { KIB } from "../../limits/limits.ts";

/** Clients put it at the top of `connection_init` or under `headers`, in any letter case. */
export function authorizationIn(params: Record<string, unknown> | null | undefined): unknown {
  const given = Object.entries({ ...(params?.headers as object), ...params });
  const value = given.findLast(([name, value]) => value && name.toLowerCase() === "authorization")?.[1];
  // Anything else is refused as a key, so there is no need to keep it.
  return typeof value === "string" ? value : Boolean(value);
}

/** Picks the id out of a message that is too costly to parse. */
export function operationIdIn(message: Buffer): string | undefined {
  try {
    const span = findMembers(message, []).get("id");
    const id: unknown =
      span && span.end - span.start < KIB && JSON.parse(message.toString("utf8", span.start, span.end));
    return typeof id === "string" ? id : undefined;
  } catch {
    return undefined;
  }
}
