import type { IncomingMessage, ServerResponse } from "node:http";
import { PLAYGROUND_PATH } from "../src/api/resource.ts";

/**
 * What a benchmark can ask of its stub API, on paths outside the API's own: the counts below,
 * `/delay/<ms>` to slow every call down, and `/advance` to change the account.
 */
export function control({ advance = () => {} } = {}) {
  const counts = { calls: 0, runReads: 0, lastCallAt: 0 };
  let delayMs = 0;
  return (request: IncomingMessage, response: ServerResponse, answer: () => void): void => {
    const { url = "" } = request;
    if (url.startsWith(PLAYGROUND_PATH)) {
      counts.calls++;
      counts.lastCallAt = Date.now();
      if (url.includes("/runs/")) counts.runReads++;
      if (delayMs > 0) setTimeout(answer, delayMs);
      else answer();
      return;
    }
    const [, command = "", argument] = url.split("/");
    if (command === "delay") delayMs = Number(argument);
    if (command === "advance") advance();
    response.end(`${counts[command as keyof typeof counts] ?? 0}`);
  };
}
