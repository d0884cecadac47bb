import { Fault } from "../base/fault.ts";

// Any visible ASCII: keys are opaque, but other bytes can't travel in a header.
const BEARER = /^\s*bearer[ \t]+([\x21-\x7e]{1,1024})\s*$/i;

export function keyIn(authorization: unknown): string | undefined {
  return typeof authorization === "string" ? BEARER.exec(authorization)?.[1] : undefined;
}

/** It never quotes the value, which may be a key. */
export function noUsableKey(authorization: unknown): Fault {
  const problem = authorization
    ? "The Authorization value is not in the right form"
    : "This field needs a key";
  return new Fault("UNAUTHENTICATED", `${problem}. Send your SAIR key as "Authorization: Bearer <key>".`);
}
