import { readdirSync } from "node:fs";
import { codesOf } from "./client.ts";
import { gatewayFor } from "./gateway.ts";
import { inTurn, ok } from "./scripted-api.ts";

export const input = {
  solverName: "mine",
  solverCode: "pass",
  allowedModels: ["m"],
  problemIds: ["p1", "p2"],
};
export const CREATE = "mutation ($input: CreateRunInput!) { createRun(input: $input) { runId isReplay } }";

export const fresh = (runId) => ({ runId, isReplay: false });
export const replayed = (runId) => ({ runId, isReplay: true });

/** Sends a creation. It resolves to the payload, the error codes, or "left" if the connection ends first. */
export function sendTo(client, changes = {}, text = CREATE) {
  const leaving = new AbortController();
  const answer = client.query(text, { input: { ...input, ...changes } }, { signal: leaving.signal }).then(
    (result) => result.data.createRun ?? (result.errors ? codesOf(result) : result.data),
    () => "left",
  );
  return Object.assign(answer, { leave: () => leaving.abort() });
}

/** Makes a scripted API give the replies in turn, and after them a new id for each POST. */
export function takeCreations(api, ...replies) {
  const posts = () => api.callsTo("POST /runs");
  const created = (call) => ok({ runId: `run${posts().indexOf(call) + 1}` })(call);
  api.routes["POST /runs"] = inTurn(...replies, created);
  return { posts, created };
}

/** A gateway with no folder, in front of such an API. */
export async function creating(...replies) {
  const gateway = await gatewayFor();
  const send = (changes?, client = gateway, text = CREATE) => sendTo(client, changes, text);
  return { ...gateway, ...takeCreations(gateway.api, ...replies), send };
}

/** The path of everything in a cache folder's `creations`, files and folders alike. */
export function creationPaths(folder) {
  if (!readdirSync(folder).includes("creations")) return [];
  return readdirSync(`${folder}/creations`, { recursive: true }).map((path) => `${folder}/creations/${path}`);
}
