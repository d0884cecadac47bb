import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, test } from "vitest";
import { readConfig } from "../../src/gateway/settings.ts";
import { CreditsDocument, RunProgressDocument } from "../generated/graphql.ts";
import { codesOf, collect } from "../support/client.ts";
import { ROOT, runCommand } from "../support/command.ts";
import { finishedRun, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok } from "../support/scripted-api.ts";

const TRUSTED_DOCUMENTS = `${ROOT}test/generated/persisted-documents.json`;
const byId = (sha256Hash) => ({ extensions: { persistedQuery: { version: 1, sha256Hash } } });
const trusting = () =>
  gatewayFor({ "/usage": ok(usage()), "/runs/r": ok(finishedRun("r")) }, { TRUSTED_DOCUMENTS });
const overHttp =
  (accept) =>
  async ({ post }, params) =>
    (await post(JSON.stringify(params), { headers: { accept } })).text();

describe.each([
  ["Server-Sent Events", overHttp("text/event-stream")],
  ["multipart", overHttp("multipart/mixed;boundary=graphql;subscriptionSpec=1.0")],
  [
    "WebSocket",
    async ({ webSocket }, params) =>
      JSON.stringify(await collect(webSocket().iterate({ query: "", ...params }))),
  ],
])("over %s", (_, send) => {
  test("a subscription in the manifest runs", async () => {
    const params = { ...byId(RunProgressDocument.__meta__.hash), variables: { id: "r" } };
    expect(await send(await trusting(), params)).toContain('"status":"DONE"');
  });

  test.each([
    [{ query: "subscription { usageUpdated { id } }" }, "PERSISTED_QUERY_ID_REQUIRED"],
    [{ query: "{ usage { id } }", ...byId(CreditsDocument.__meta__.hash) }, "PERSISTED_QUERY_ID_REQUIRED"],
    [byId("constructor"), "PERSISTED_QUERY_NOT_IN_LIST"],
  ])("%j is refused with no call", async (params, code) => {
    const gateway = await trusting();
    expect(await send(gateway, params)).toContain(code);
    expect(gateway.api.calls).toEqual([]);
  });
});

test("a query runs by either form of its id, and nothing else does", async () => {
  const { post, query, url } = await trusting();
  const { hash } = CreditsDocument.__meta__;
  const responses = [
    await post(JSON.stringify(byId(hash))),
    await post(JSON.stringify({ documentId: hash })),
    await fetch(`${url}?documentId=${hash}`, { headers: { authorization: "Bearer sair_key" } }),
  ];
  for (const response of responses) expect((await response.json()).data.usage.credits.available).toBe(31.2);
  expect(codesOf(await query("{ __schema { description } }"))).toEqual(["PERSISTED_QUERY_ID_REQUIRED"]);
});

function saved(text) {
  const path = `${mkdtempSync(`${tmpdir()}/manifest-`)}/documents.json`;
  writeFileSync(path, text);
  return { TRUSTED_DOCUMENTS: path };
}

test("a manifest that was saved on Windows reads the same", () => {
  const text = `\ufeff${readFileSync(TRUSTED_DOCUMENTS, "utf8").replaceAll("\n", "\r\n")}`;
  expect(readConfig(saved(text))).toEqual(readConfig({ TRUSTED_DOCUMENTS }));
});

test.each([
  ['{ "a": "{ usage { id } }", }', "TRUSTED_DOCUMENTS must be a file of valid JSON"],
  ["[]", "TRUSTED_DOCUMENTS must be a JSON object"],
  ['{ "a": null }', "TRUSTED_DOCUMENTS.a must be a document's text"],
  ['{ "a": "{ usage {" }', 'TRUSTED_DOCUMENTS["a"] must be a GraphQL document: "Syntax Error'],
])("the manifest %s stops the start, and the line says why", async (text, expected) => {
  const { code, stderr } = await runCommand([], saved(text)).exited;
  expect([code, stderr.split("\n")]).toEqual([1, [expect.stringContaining(expected), ""]]);
});
