import { hash } from "node:crypto";
import { acceptedBy } from "../media-types.ts";
import { ASSETS_PATH, type File } from "./assets.ts";
import { type DemoFacts, examples } from "./examples.ts";
import { SCRIPT } from "./script.ts";

const POLICY = [
  "default-src 'self'",
  `script-src 'self' 'sha256-${hash("sha256", SCRIPT, "base64")}'`,
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self' data:",
  "frame-ancestors 'none'",
].join("; ");

function page(demo: DemoFacts | undefined): string {
  // The demo's tabs must not turn up when a real gateway takes over the same port.
  const settings = {
    defaultTabs: examples(demo),
    storageName: demo ? "sessionStorage" : "localStorage",
    assetsPath: ASSETS_PATH,
  };
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>sair-graphql${demo ? " (demo data)" : ""}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="${ASSETS_PATH}graphiql.css">
<style>
  body { margin: 0; height: 100vh; display: flex; flex-direction: column; }
  #root { flex: 1; min-height: 0; height: auto; position: relative; overflow: hidden; }
  #root .graphiql-container { position: absolute; inset: 0; height: 100%; }
  /* GraphiQL leaves a stale drag offset on its first tabs, which makes each one dodge its first click. */
  #root .graphiql-tab { transform: none !important; }
  /* The tabs need its space in a window of 1280 px. */
  #root .graphiql-logo { display: none; }
  #bar, #notices p { display: flex; flex-wrap: wrap; margin: 0; gap: 6px 14px; align-items: center; padding: 8px 16px;
    font: 14px system-ui, sans-serif; color: #e8ebf2; background: #1c2333; }
  #key { width: 20em; max-width: 60vw; margin-left: 6px; padding: 4px 8px; font: inherit; border: 0; border-radius: 4px; }
  #bar strong { padding: 3px 10px; border-radius: 4px; color: #1c2333; background: #ffd166; }
  #bar button, #notices button { padding: 3px 10px; font: inherit; color: inherit; background: none;
    border: 1px solid; border-radius: 4px; cursor: pointer; }
  #notices { flex: none; max-height: 30vh; overflow: auto; }
  #notices p { flex-wrap: nowrap; font-weight: 600; color: #1c2333; background: #dbe3ff; border-bottom: 1px solid #1c233333; }
  #notices span { flex: 1; overflow-wrap: anywhere; }
  #notices .done { background: #c6f0d8; }
  #notices .doubt { background: #ffd166; }
  #notices .refused { background: #ffd3d6; }
</style>
<div id="bar">
  <label>SAIR key<input id="key" type="${demo ? "text" : "password"}" autocomplete="off" spellcheck="false"
    placeholder="sair_…" value="${demo?.key ?? ""}"></label>
  <span>Kept in memory only, until you reload.</span>
  <button id="choose" type="button">Solver file…</button><input id="file" type="file" hidden>
  ${demo ? "<strong>Demo data: nothing here is real, and nothing is spent.</strong>" : ""}
</div>
<div id="root"></div>
<!-- Above the editor, a new notice would move Stop from under the pointer. -->
<div id="notices" role="status"></div>
<template id="notice"><p><span></span><button type="button">Dismiss</button></p></template>
<script id="settings" type="application/json">${JSON.stringify(settings).replaceAll("<", "\\u003c")}</script>
<script type="module">${SCRIPT}</script>
<script defer src="${ASSETS_PATH}graphiql.js"></script>
</html>`;
}

/** Undefined unless the request is for the page. */
export function pageFor(request: Request, url: URL, demo: DemoFacts | undefined): Promise<File> | undefined {
  // Java lists HTML first whatever it wants, so with an operation in the URL only a browser gets the page.
  const hasOperation = ["query", "documentId", "extensions"].some((name) => url.searchParams.has(name));
  const isBrowser = request.headers.get("accept")?.includes("application/xhtml+xml");
  const { prefersHtml, json } = acceptedBy(request);
  if (!prefersHtml || (hasOperation && json && !isBrowser)) return undefined;
  const headers = { "content-type": "text/html; charset=utf-8", "content-security-policy": POLICY };
  return Promise.resolve({ body: page(demo), headers });
}
