import { Fault } from "../base/fault.ts";

export function unreachable(cause: Error): Fault {
  // The cause's message names the host, so only its code is shown.
  const code = "code" in cause && typeof cause.code === "string" ? ` (${cause.code})` : "";
  return new Fault("UPSTREAM_UNAVAILABLE", `The connection to the API failed${code}. Try again shortly.`);
}
