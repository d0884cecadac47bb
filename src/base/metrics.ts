export type ApiRoute = "usage" | "run" | "history" | "results" | "problems" | "create_run";

export type ApiOutcome =
  | "ok"
  | "redirect"
  | "client_error"
  | "rate_limited"
  | "server_error"
  | "invalid_response"
  | "network_fault"
  | "timeout"
  | "abandoned";

export type Transport = "http" | "websocket";

/** Every label is a closed set of our own words, so no caller can choose or multiply one. */
export interface Metrics {
  operation(transport: Transport, type: "query" | "mutation" | "subscription" | "invalid", ok: boolean): void;
  apiCall(route: ApiRoute, outcome: ApiOutcome): void;
  callsSaved(reason: "shared_read" | "finished_run" | "shared_poll", count: number): void;
  openStreams(count: number): void;
}

export const NO_METRICS: Metrics = { operation() {}, apiCall() {}, callsSaved() {}, openStreams() {} };
