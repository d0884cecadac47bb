import { expect, test } from "vitest";
import { openPage } from "../support/browser.ts";
import { codesOf } from "../support/client.ts";
import { runCommand } from "../support/command.ts";
import { CREATE, input } from "../support/creating.ts";
import { KEY } from "../support/gateway.ts";
import { hang, scriptedApi } from "../support/scripted-api.ts";
import { tcpRelay } from "../support/tcp-relay.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

test.each([null, "slice one"])(
  "with the idempotency key %j, Chromium's own resend after kill -9 and a restart pays nothing",
  async (idempotencyKey) => {
    const api = await scriptedApi({ "POST /runs": hang });
    const settings = { SAIR_API_URL: api.url, CACHE_DIR: temporaryFolder(), UPSTREAM_TIMEOUT_MS: "5000" };
    const first = runCommand([], settings);
    const { url } = await first.ready();
    const relay = await tcpRelay(url);
    const { page } = await openPage();
    await page.goto(new URL("/readyz", relay.url).href);
    const headers = { authorization: `Bearer ${KEY}`, "content-type": "application/json" };
    const post = (body) =>
      page.evaluate(
        ([address, init]) => fetch(address, init).then((response) => response.json()),
        [relay.url, { method: "POST", headers, body: JSON.stringify(body) }],
      );
    // Chromium resends only on a connection that it has used before.
    await post({ query: "{ __typename }" });

    const answer = post({ query: CREATE, variables: { input: { ...input, idempotencyKey } } });
    await expect.poll(() => api.calls).toHaveLength(1);
    relay.outliveTarget();
    first.child.kill("SIGKILL");
    await first.exited;
    await runCommand([], { ...settings, PORT: new URL(url).port }).ready();
    relay.cut();

    expect(codesOf(await answer)).toEqual(["OUTCOME_UNKNOWN"]);
    expect([relay.carrying("createRun").length, api.called()]).toEqual([2, ["POST /runs"]]);
  },
);
