import { expect, test } from "vitest";
import { fakeAccount, runOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { openDashboard } from "../support/dashboard.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { hang, ok, rateLimit, refuse } from "../support/scripted-api.ts";
import { tcpRelay } from "../support/tcp-relay.ts";

const STALE = /^Not updated since \d+:\d\d /;

async function livePage(settings = {}) {
  const account = fakeAccount([runOf("active", "+.")]);
  const { url, api } = await gatewayFor(account.routes, { POLL_INTERVAL_MS: "50", ...settings });
  const relay = await tcpRelay(url);
  const dashboard = await openDashboard(relay.url);
  await shown(dashboard.details).toContain("Running");
  await shown(dashboard.freshness).toMatch(/^Live/);
  return { ...dashboard, account, api, relay };
}

test("while the gateway is down the page says since when, and it catches up by itself", async () => {
  const { page, banner, freshness, rows, account, relay } = await livePage();
  relay.close();
  await shown(banner).toMatch(STALE);
  await page.clock.fastForward("05:00");
  await shown(banner).toMatch(/\(5 min\.? ago\).*can't be reached/);
  await shown(freshness).toMatch(/^Not live/);
  await shown(rows).toContain("Running");

  account.replace(runOf("active", "++"));
  await relay.reopen();
  await page.clock.fastForward("00:30");
  await shown(rows).toContain("All accepted");
  await shown(banner).toBe("");
});

test("a connection that goes silent is noticed, and replaced", async () => {
  const { page, rows, account, relay } = await livePage();
  relay.freeze();
  account.replace(runOf("active", "++"));
  for (const _ of ["the ping", "its deadline"]) await page.clock.fastForward("00:20");
  await shown(rows).toContain("All accepted");
});

test.each([
  ["fails", refuse(503, "DOWN")],
  ["stalls", hang],
])("while the API %s the page says that it is stale, and keeps its rows", async (_, reply) => {
  const { banner, freshness, rows, account } = await livePage({ UPSTREAM_TIMEOUT_MS: "1500" });
  const working = { ...account.routes };
  for (const route in working) account.routes[route] = reply;
  await shown(banner).toMatch(STALE);
  await shown(banner).toContain("the SAIR API are failing");
  await shown(rows).toContain("1 of 2 accepted");

  Object.assign(account.routes, working);
  await shown(freshness).toMatch(/^Live/);
  await shown(banner).toBe("");
});

test("a page that opens during an outage says so, and tries again by itself", async () => {
  const { url, api } = await gatewayFor({ "*": refuse(503, "DOWN") });
  const { page, banner, history, rows } = await openDashboard(url);
  await shown(banner).toMatch(/^Nothing could be read\. The API failed/);
  await shown(history).toBe("History Not read yet.");

  Object.assign(api.routes, fakeAccount([runOf("back")]).routes);
  await page.clock.fastForward("00:16");
  await shown(rows).toContain("back");
});

test("with few calls left, the page says when it will next look, and Refresh looks now", async () => {
  const account = fakeAccount([runOf("first")]);
  account.routes["/usage"] = ok(usage(), rateLimit(40, 8 * 3600));
  const { url } = await gatewayFor(account.routes, { POLL_INTERVAL_MS: "300000" });
  const { page, freshness, rows, button } = await openDashboard(url);
  await shown(freshness).toMatch(
    /^Next check at \d+:\d\d \(in \d+ min.*\d+ of 360 API calls left until .*\d:\d\d/,
  );
  // The fixture's day ends at midnight UTC, and the page's clock is five and a half hours ahead.
  await shown(page.getByRole("region", { name: "Allowance" })).toMatch(/resets 6 Oct( 2026)?, 0?5:30 \(/);

  account.runs.unshift(runOf("second"));
  await button("Refresh").click();
  await shown(rows).toMatch(/^second.*first/);
});

test("a refused key gets one message, sees nothing of the key before it, and is stored nowhere", async () => {
  const { page, useKey, account, stored } = await livePage();
  for (const route in account.routes) account.routes[route] = refuse(401, "UNAUTHORIZED");
  await useKey(" Bearer sair_wrong_key ");
  await shown(page.getByRole("alert")).toMatch(
    /^Nothing could be read\. The API did not accept this key[^|]*$/,
  );
  await shown(page.locator("body")).not.toContain("active");
  expect(await stored()).not.toMatch(/sair_\w+_key/);
});

test("a key with a space in it gets advice about the key field, and is not sent", async () => {
  const { url, api } = await gatewayFor(fakeAccount([runOf("mine")]).routes);
  const { page, useKey, rows } = await openDashboard(url, { key: "sair_first key" });
  await shown(page.getByRole("alert")).toMatch(/^That is not a key\..* Empty the key field/);
  await useKey("sair_first_key");
  await shown(rows).toContain("mine");
  await shown(page.getByRole("alert")).toBe("");
  expect(new Set(api.calls.map(({ key }) => key))).toEqual(new Set(["sair_first_key"]));
});
