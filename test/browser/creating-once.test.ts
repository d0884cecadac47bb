import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { fakeAccount, runOf, runsOf } from "../support/account.ts";
import { openPage, shown } from "../support/browser.ts";
import { runCommand } from "../support/command.ts";
import { openDashboard } from "../support/dashboard.ts";
import { gatewayFor, KEY } from "../support/gateway.ts";
import { nginxBefore } from "../support/nginx.ts";
import { drop, hang, inTurn, refuse, scriptedApi } from "../support/scripted-api.ts";
import { tcpRelay } from "../support/tcp-relay.ts";

const DOUBT = /This Run may exist/;
const posts = (api) => api.callsTo("POST /runs");

function keysSentBy(page) {
  const keys = [];
  page.on("request", (request) => {
    if (request.method() === "POST") keys.push(request.postDataJSON().variables.input.idempotencyKey);
  });
  return keys;
}

async function sendAgain({ page, button }) {
  await page.getByText("will hold").waitFor();
  expect(await button("Send again").isDisabled()).toBe(true);
  await page.getByLabel("I have looked in the history").check();
  await button("Send again").click();
}

test("Chromium sends a plain creation again when its reused connection drops, and pays once", async () => {
  const account = fakeAccount();
  const { url, api } = await gatewayFor({ ...account.routes, "POST /runs": hang });
  const relay = await tcpRelay(url);
  const { page } = await openPage();
  await page.goto(new URL("/readyz", relay.url).href);
  const post = (query) =>
    page.evaluate(
      ([address, init]) => fetch(address, init).then((response) => response.json()),
      [
        relay.url,
        {
          method: "POST",
          headers: { authorization: `Bearer ${KEY}`, "content-type": "application/json" },
          body: JSON.stringify({ query }),
        },
      ],
    );
  await post("{ __typename }");

  const input = '{ solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p0"] }';
  const answer = post(`mutation { createRun(input: ${input}) { runId isReplay } }`);
  await expect.poll(() => posts(api)).toHaveLength(1);
  expect(relay.carrying("createRun")[0].match(/HTTP\/1\.1/g).length).toBeGreaterThan(1);
  relay.cut("createRun");
  await expect.poll(() => relay.carrying("createRun")).toHaveLength(2);
  account.create(posts(api)[0])(posts(api)[0]);

  expect(await answer).toEqual({ data: { createRun: { runId: "made-0", isReplay: true } } });
  expect(posts(api)).toHaveLength(1);
});

/** The built command, with an API of its own, which shows whether it was the one to get a creation. */
async function replicaOf(routes, PORT = "0") {
  const api = await scriptedApi(routes);
  const command = runCommand([], { SAIR_API_URL: api.url, POLL_INTERVAL_MS: "60000", PORT });
  return { ...command, ...(await command.ready()), api };
}

test.each([
  ["on its own", 1, ([only]) => only.url],
  ["behind the shipped nginx configuration", 2, nginxBefore],
])("a gateway is killed during a creation and loses its folder, %s", async (_, count, addressOf) => {
  const account = fakeAccount([runOf("earlier")]);
  const routes = { ...account.routes, "POST /runs": inTurn(hang, account.routes["POST /runs"]) };
  const replicas = await Promise.all(Array.from({ length: count }, () => replicaOf(routes)));
  const allPosts = () => replicas.flatMap(({ api }) => posts(api));
  const dashboard = await openDashboard(await addressOf(replicas));
  const { page, fillForm, button, creation, rows, details } = dashboard;
  const keys = keysSentBy(page);
  await shown(rows).toContain("earlier");
  await fillForm();
  await button("Create Run").click();
  await expect.poll(allPosts).toHaveLength(1);
  account.create(allPosts()[0]);
  const serving = replicas.find(({ api }) => posts(api).length > 0);
  serving.child.kill("SIGKILL");
  await shown(creation).toMatch(DOUBT);

  await serving.exited;
  replicas.push(await replicaOf(routes, new URL(serving.url).port));
  await page.clock.fastForward("00:30");
  await shown(rows).toMatch(/^made-1 .* earlier/);
  await page.getByLabel("Solver name").press("Enter");
  expect([keys.length, allPosts().length]).toEqual([1, 1]);

  await sendAgain(dashboard);
  await shown(details.getByRole("heading")).toBe("made-2");
  expect(keys).toEqual([keys[0], keys[0]]);
  expect(allPosts()[1].body).toEqual(allPosts()[0].body);
});

test("a gateway that restarts on its folder still knows the creation, so sending again buys nothing", async () => {
  const api = await scriptedApi({ ...fakeAccount([runOf("earlier")]).routes, "POST /runs": hang });
  const CACHE_DIR = mkdtempSync(`${tmpdir()}/dashboard-cache-`);
  onTestFinished(() => rmSync(CACHE_DIR, { recursive: true }));
  const settings = { SAIR_API_URL: api.url, CACHE_DIR, UPSTREAM_TIMEOUT_MS: "5000" };
  const first = runCommand([], settings);
  const { url } = await first.ready();
  const dashboard = await openDashboard(url);
  const { page, fillForm, button, creation } = dashboard;
  await fillForm();
  await button("Create Run").click();
  await expect.poll(() => posts(api)).toHaveLength(1);
  first.child.kill("SIGKILL");
  await shown(creation).toMatch(DOUBT);

  await first.exited;
  await runCommand([], { ...settings, PORT: new URL(url).port }).ready();
  await page.clock.fastForward("00:30");
  const [response] = await Promise.all([
    page.waitForResponse((each) => each.request().method() === "POST"),
    sendAgain(dashboard),
  ]);
  expect(await response.text()).toContain("OUTCOME_UNKNOWN");
  await shown(creation).toMatch(DOUBT);
  expect(posts(api)).toHaveLength(1);
});

test("a Run that another replica made shows without waiting for the next poll", async () => {
  const { routes } = fakeAccount([runOf("earlier")]);
  const [watching, creating] = [
    await gatewayFor(routes, { POLL_INTERVAL_MS: "600000" }),
    await gatewayFor(routes),
  ];
  const { page, fillForm, button, details, rows } = await openDashboard(watching.url);
  await page.route(watching.url, (route) => route.continue({ url: creating.url }));
  await fillForm();
  await button("Create Run").click();
  await shown(details.getByRole("heading")).toBe("made-1");
  await page.clock.fastForward("00:08");
  await shown(rows).toMatch(/^made-1 .* earlier/);
  expect([posts(watching.api), posts(creating.api).length]).toEqual([[], 1]);
});

test("after a broken connection, sending again gets the first Run, even past a refusal", async () => {
  const account = fakeAccount([runOf("earlier")]);
  const { url, api } = await gatewayFor({ ...account.routes, "POST /runs": hang });
  const relay = await tcpRelay(url);
  const dashboard = await openDashboard(relay.url);
  const { page, fillForm, button, creation, details } = dashboard;
  await fillForm();
  await button("Create Run").click();
  await expect.poll(() => posts(api)).toHaveLength(1);
  relay.close();
  await shown(creation).toMatch(DOUBT);
  account.create(posts(api)[0])(posts(api)[0]);
  await relay.reopen();

  const json = { errors: [{ message: "Too busy.", extensions: { code: "OVERLOADED" } }] };
  await page.route(relay.url, (route) => route.fulfill({ status: 503, json }), { times: 1 });
  await sendAgain(dashboard);
  await shown(creation).toMatch(/Too busy.*This Run may exist/);
  await sendAgain(dashboard);
  await shown(details.getByRole("heading")).toBe("made-1");
  expect(posts(api)).toHaveLength(1);
});

test("after the gateway's own doubt, the deliberate step takes a new key", async () => {
  const account = fakeAccount([runOf("earlier")]);
  const replies = inTurn(refuse(503, "BUSY"), account.routes["POST /runs"]);
  const { url, api } = await gatewayFor({ ...account.routes, "POST /runs": replies });
  const dashboard = await openDashboard(url);
  const keys = keysSentBy(dashboard.page);
  await dashboard.fillForm();
  await dashboard.button("Create Run").dblclick();
  await shown(dashboard.creation).toMatch(DOUBT);
  await sendAgain(dashboard);
  await shown(dashboard.details.getByRole("heading")).toBe("made-1");
  expect([keys.length, new Set(keys).size, posts(api).length]).toEqual([2, 2, 2]);
});

test("a doubt outlasts reloads until it is answered, and only its own key sees it", async () => {
  const account = fakeAccount([runOf("earlier")]);
  const { url } = await gatewayFor({ ...account.routes, "POST /runs": drop });
  const { page, fillForm, button, creation, useKey, settled, stored } = await openDashboard(url);
  async function reloadWith(key) {
    await page.reload();
    await useKey(key);
    await settled();
  }
  await fillForm();
  await button("Create Run").click();
  await shown(creation).toMatch(DOUBT);
  expect(await stored()).not.toMatch(/sair_|print/);

  await reloadWith("sair_second_key");
  await shown(creation).toBe("");
  await reloadWith(KEY);
  await shown(creation).toMatch(/This Run may exist.*“solver”, with 5 problems/);
  await button("I found it").click();
  await shown(creation).toBe("");
  await reloadWith(KEY);
  await shown(creation).toBe("");
});

test("after a reload in the middle of a creation, sending again gets the first Run", async () => {
  const account = fakeAccount([runOf("earlier")]);
  const { url, api } = await gatewayFor({ ...account.routes, "POST /runs": hang });
  const dashboard = await openDashboard(url);
  const { page, fillForm, button, creation, useKey, details, stored } = dashboard;
  await fillForm();
  await page.getByLabel("How many").fill("3");
  await button("Create Run").click();
  await expect.poll(() => posts(api)).toHaveLength(1);
  page.once("dialog", (dialog) => dialog.accept());
  await page.reload();
  account.create(posts(api)[0])(posts(api)[0]);

  await useKey(KEY);
  await shown(creation).toMatch(DOUBT);
  await fillForm();
  await sendAgain(dashboard);
  await shown(details.getByRole("heading")).toBe("made-1");
  expect(posts(api)).toHaveLength(1);
  expect(await stored()).not.toContain("doubt");
});

test("a Run that was created in doubt shows at the top, above the older pages", async () => {
  const account = fakeAccount(runsOf(12));
  account.routes["POST /runs"] = (call) => account.create(call) && drop(call);
  const { url } = await gatewayFor(account.routes, { POLL_INTERVAL_MS: "60000" });
  const { fillForm, button, creation, rows } = await openDashboard(url);
  await button("Older Runs").click();
  await shown(rows.last()).toContain("run-11");
  await fillForm();
  await button("Create Run").click();
  await shown(creation).toMatch(DOUBT);
  await shown(rows.first()).toContain("made-12");
  expect(await rows.count()).toBe(13);

  await button("I found it").click();
  await shown(creation).toBe("");
  expect(await button("Create Run").isDisabled()).toBe(true);
});
