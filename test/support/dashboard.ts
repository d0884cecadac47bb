import { inject } from "vitest";
import { fakeAccount } from "./account.ts";
import { openPage, shown } from "./browser.ts";
import { gatewayFor, KEY } from "./gateway.ts";

export const SOLVER = { name: "solver.py", mimeType: "text/plain", buffer: Buffer.from("print('◇')\n") };

/** The dashboard, in front of the gateway at `url`, with a key entered. Its clock can be moved on. */
export async function openDashboard(url, { key = KEY, viewport = undefined } = {}) {
  const opened = await openPage(viewport);
  const { page } = opened;
  await page.addInitScript(`window.GATEWAY_URL = ${JSON.stringify(url)}`);
  await page.clock.install();
  await page.goto(inject("dashboardUrl"));

  const region = (name) => page.getByRole("region", { name });
  const dashboard = {
    ...opened,
    details: region("Details"),
    history: region("History"),
    rows: region("History").getByRole("listitem"),
    freshness: region("Freshness"),
    creation: region("Creation"),
    banner: page.locator(".stale"),
    button: (name) => page.getByRole("button", { name }),
    open: (name) => page.getByRole("link", { name }).first().click(),
    async useKey(text) {
      await page.getByLabel("SAIR key").fill(text);
      await page.keyboard.press("Enter");
    },
    /** Resolves once the gateway has answered all that the page has asked. */
    settled: () => shown(region("Freshness")).toMatch(/^(Live|Next check|As of)/),
    async fillForm() {
      await dashboard.open("New Run");
      await page.getByLabel("Solver file").setInputFiles(SOLVER);
      await page.getByText("can't be cancelled").waitFor();
    },
  };
  if (key) await dashboard.useKey(key);
  return dashboard;
}

/** The dashboard on a gateway of its own, over an account with these Runs. */
export async function dashboardOver(runs, { pollMs = 50, usage = {}, routes = {}, limit = undefined } = {}) {
  const account = Object.assign(fakeAccount(runs, limit), { usage });
  const { url, api } = await gatewayFor(Object.assign(account.routes, routes), {
    POLL_INTERVAL_MS: `${pollMs}`,
  });
  const dashboard = await openDashboard(url);
  return {
    ...dashboard,
    account,
    api,
    url,
    lines: dashboard.details.getByRole("listitem"),
    outcomes: dashboard.details.locator(".outcome"),
    /** Presses Create Run, and gives what the API was sent. */
    async created() {
      await dashboard.button("Create Run").click();
      await shown(dashboard.details.getByRole("heading")).toMatch(/^made-/);
      return JSON.parse(api.callsTo("POST /runs").at(-1).body);
    },
  };
}
