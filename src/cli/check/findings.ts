import { problemIn } from "../../api/shapes.ts";
import { Fault } from "../../base/fault.ts";
import { ROUTES, type Route } from "./routes.ts";

/** One line of the report. Its words are all ours: the API's own messages and codes may quote the account. */
export interface Finding {
  state: "ok" | "note" | "skipped" | "BROKEN";
  text: string;
  /** What stopped the route. */
  fault?: Fault;
}

export const skipped = (text: string): Finding => ({ state: "skipped", text });

/** For a route that was decoded. `notes` cost the user little, and `breaks` lose a field. */
export function decoded(notes: (string | false)[] = [], breaks: string[] = []): Finding {
  const remarks = [...breaks, ...notes].filter(Boolean);
  if (remarks.length === 0) return { state: "ok", text: "Agrees with what we assume." };
  return { state: breaks.length > 0 ? "BROKEN" : "note", text: remarks.join("\n") };
}

export function failed(route: Route, fault: unknown): Finding {
  if (!(fault instanceof Fault)) throw fault;
  return { state: "BROKEN", text: `${explain(fault)}\nBreaks ${ROUTES[route].serves}.`, fault };
}

export function explain(fault: Fault): string {
  const { code, details } = fault;
  const status = details.upstreamStatus;
  if (code === "UPSTREAM_INVALID_RESPONSE") return problemIn(fault).replace("Invalid input: ", "");
  if (status === undefined) return fault.message;
  if (code === "UNAUTHENTICATED") {
    return details.isFromApi
      ? "The API refused SAIR_API_KEY. Check it, or make a new key."
      : "A 401 came, but not in the API's own form. Check SAIR_API_KEY, and any proxy on the way.";
  }
  if (code === "FORBIDDEN")
    return "The API forbids this key. Check its playground.read scope, and your enrolment.";
  if (code === "RATE_LIMITED") return "The API is limiting this key. Wait, and check again.";
  if (status >= 500) return `The API failed with status ${status}. Check again shortly.`;
  if (code === "UPSTREAM_UNAVAILABLE")
    return `Something other than the API answered with status ${status}. Check SAIR_API_URL, and any proxy or firewall.`;
  if (code === "NOT_FOUND") return "The API answered 404: this has moved, or Stage 2 is unavailable.";
  return `The API refused the request with status ${status}.`;
}
