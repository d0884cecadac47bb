/** With `resolveKey`, in a real browser. Another port of the same host gets the session's cookie, even SameSite=Strict. */
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../src/base/listen.ts";
import { openPage } from "../support/browser.ts";
import { usage } from "../support/fixtures.ts";
import { libraryFor } from "../support/library.ts";
import { ok } from "../support/scripted-api.ts";

const CREATE =
  'mutation { createRun(input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p"] }) { runId } }';

/** Runs in the page: a creation, a read that needs no preflight, and a WebSocket. */
async function tryEverything([url, query]) {
  const init = { method: "POST", credentials: "include", body: JSON.stringify({ query }) };
  await fetch(url, { ...init, mode: "no-cors" });
  await fetch(`${url}?query={usage{id}}`, {
    mode: "no-cors",
    credentials: "include",
    referrerPolicy: "no-referrer",
  });
  const runId = await fetch(url, { ...init, headers: { "content-type": "application/json" } }).then(
    async (response) => (await response.json()).data.createRun.runId,
    () => "refused",
  );
  const socket = await new Promise((resolve) =>
    Object.assign(new WebSocket(url.replace("http", "ws"), "graphql-transport-ws"), {
      onopen: () => resolve("open"),
      onerror: () => resolve("refused"),
    }),
  );
  return [runId, socket];
}

test.each([
  ["the gateway's own origin", ["new", "open"], ["/usage", "POST /runs"]],
  ["a listed origin", ["new", "open"], ["POST /runs"]],
  ["any other origin", ["refused", "refused"], []],
])("a page on %s, with the user's cookie", async (where, outcomes, calls) => {
  const site = createServer((_, response) => response.end("A page"));
  onTestFinished(() => site.close().closeAllConnections());
  const siteOrigin = await listen(site, "127.0.0.1", 0);
  const { url, api } = await libraryFor(
    { "/usage": ok(usage()), "POST /runs": ok({ runId: "new" }) },
    { resolveKey: ({ request }) => (request.headers.get("cookie") === "session=1" ? "sair_one" : undefined) },
    { CORS_ORIGINS: where === "a listed origin" ? siteOrigin : "" },
  );
  const { page } = await openPage();
  await page.context().addCookies([{ name: "session", value: "1", url, sameSite: "Strict" }]);
  await page.goto(where === "the gateway's own origin" ? `${new URL(url).origin}/healthz` : siteOrigin);
  expect([await page.evaluate(tryEverything, [url, CREATE]), api.called()]).toEqual([outcomes, calls]);
});
