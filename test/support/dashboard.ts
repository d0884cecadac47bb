import { inject } from "vitest";
import { openPage, shown } from "./browser.ts";
import { KEY } from "./gateway.ts";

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
      await page.getByText("SHA-256").waitFor();
      await page.getByText("will hold").waitFor();
    },
  };
  if (key) await dashboard.useKey(key);
  return dashboard;
}
