import { Fault } from "../base/fault.ts";
import type { MaybePromise } from "../base/maybe-promise.ts";
import { keyIn } from "../caller/bearer.ts";
import { CROSS_ORIGIN_REFUSAL, type OriginPolicy } from "./origins.ts";

export interface KeySource {
  /** Over WebSocket, it has the headers of the handshake. */
  request: Request;
  /** What a WebSocket client sent in `connection_init`. */
  connectionParams?: Readonly<Record<string, unknown>>;
}

/** Gives the SAIR key for one operation, or nothing if there is none. */
export type ResolveKey = (source: KeySource) => MaybePromise<string | null | undefined>;

/** Guards the host's function: no page on another origin reaches it, and only a key that fits a header leaves it. */
export function sessionKeys(resolveKey: ResolveKey, origins: OriginPolicy) {
  return async ({ request, connectionParams }: KeySource): Promise<string | undefined> => {
    if (origins.refuses(request)) throw new Fault("FORBIDDEN", CROSS_ORIGIN_REFUSAL, { httpStatus: 403 });
    const key = await resolveKey({ request, connectionParams });
    return typeof key === "string" ? keyIn(`Bearer ${key.trim()}`) : undefined;
  };
}

export function noSessionKey(): Fault {
  const message =
    "This field needs a SAIR key, and the server has no usable one for this session. Sign in, or check the key that you gave it.";
  return new Fault("UNAUTHENTICATED", message);
}
