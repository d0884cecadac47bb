import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { fakeAccount, runOf } from "../support/account.ts";
import { openPage, shown } from "../support/browser.ts";
import { ROOT, runCommand } from "../support/command.ts";
import { freePort } from "../support/free-port.ts";
import { KEY } from "../support/gateway.ts";
import { scriptedApi } from "../support/scripted-api.ts";

const SCRIPT = [process.execPath, "--import", "tsx", `${ROOT}scripts/dashboard.ts`];

async function started(flags, settings?) {
  const port = await freePort();
  const { child } = runCommand([...flags, "--host", "127.0.0.1", "--port", port], settings, SCRIPT);
  // Its gateway and Vite hold its output open, so "close" also shows that they have stopped.
  onTestFinished(() => child.kill() && once(child, "close"));
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(async () => (await fetch(url)).status, { timeout: 60_000, interval: 100 }).toBe(200);
  const opened = await openPage();
  await opened.page.goto(url);
  return opened;
}

test("the command opens the demo, with no warning from React", async () => {
  const { page, problems } = await started([]);
  await shown(page.locator("body")).toMatch(/Demo data.*History.*demo_live/);
  for (const [view, text] of [
    ["Solvers", "untried"],
    ["New Run", "will hold"],
  ]) {
    await page.getByRole("link", { name: view }).click();
    await shown(page.locator("body")).toContain(text);
  }
  expect(problems).toEqual([]);
});

test("with --real it asks for a key, and shows that key's account", async () => {
  const api = await scriptedApi(fakeAccount([runOf("my-own")]).routes);
  // A cache folder that can't be made is a warning before the gateway's address.
  const { page } = await started(["--real"], { SAIR_API_URL: api.url, HOME: `${ROOT}package.json` });
  await shown(page.locator("body")).toMatch(/^Playground Runs Use key Enter your SAIR key/);
  await page.getByLabel("SAIR key").fill(KEY);
  await page.keyboard.press("Enter");
  await shown(page.locator("body")).toContain("my-own");
  expect(new Set(api.calls.map(({ key }) => key))).toEqual(new Set([KEY]));
});

test("a bad setting stops it with the reason", async () => {
  const { code, stderr } = await runCommand([], { POLL_INTERVAL_MS: "soon" }, SCRIPT).exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("POLL_INTERVAL_MS")]);
});
