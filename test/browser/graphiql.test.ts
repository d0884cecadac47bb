import { expect, test } from "vitest";
import { openPage } from "../support/browser.ts";
import { pause } from "../support/clock.ts";
import { usage } from "../support/fixtures.ts";
import { demoGateway, gatewayFor, KEY } from "../support/gateway.ts";
import { ok, page as pageOf } from "../support/scripted-api.ts";

async function run(page, tab) {
  await page.getByRole("tab", { name: tab }).click();
  await page.locator(".graphiql-query-editor", { hasText: tab }).waitFor();
  // GraphiQL learns the operation's name a moment after the editor changes.
  await pause(700);
  await page.locator(".graphiql-execute-button").click();
  return async () => (await page.locator(".graphiql-response").innerText()).replace(/\s+/g, " ");
}

test("the demo's examples run as they stand, with requests to our own origin only", async () => {
  const { url } = await demoGateway();
  const { page, requested, problems, screenshot } = await openPage();
  await page.goto(new URL(url).origin);
  expect(await page.getByLabel("SAIR key").inputValue()).toBe("demo");
  expect(await page.locator("#bar").innerText()).toContain("Demo data");

  await expect.poll(await run(page, "Overview")).toContain('"dailyAllowance": 50');
  await screenshot("graphiql");
  await expect.poll(await run(page, "Create")).toContain('"runId": "demo_');
  const watched = await run(page, "Watch");
  await expect.poll(watched).toContain('"status": "RUNNING"');
  await expect.poll(watched).not.toBe(await watched());

  const origins = requested
    .filter((address) => !address.startsWith("data:"))
    .map((address) => new URL(address).origin);
  expect(new Set(origins)).toEqual(new Set([new URL(url).origin]));
  expect(problems).toEqual([]);
});

test("a pasted key reaches the API, and neither storage nor any URL", async () => {
  const { url, api } = await gatewayFor({ "/usage": ok(usage()), "/runs": pageOf([]) });
  const { page, requested, stored } = await openPage();
  await page.goto(url);
  await expect.poll(await run(page, "Overview")).toContain("UNAUTHENTICATED");
  await page.getByLabel("SAIR key").fill(` Bearer ${KEY} `);
  await expect.poll(await run(page, "Preflight")).toContain('"fits": true');
  expect(api.calls.map(({ key }) => key)).toEqual([KEY]);

  await expect.poll(stored).toContain("graphiql:tabState");
  await pause(1_000);
  expect([await stored(), ...requested].join()).not.toContain(KEY);
  expect(await page.getByRole("button", { name: "Headers" }).count()).toBe(0);
  await page.reload();
  await page.locator(".graphiql-query-editor", { hasText: "Preflight" }).waitFor();
  expect(await page.getByRole("tab").count()).toBe(6);
  expect(await page.getByLabel("SAIR key").inputValue()).toBe("");
});
