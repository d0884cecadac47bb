import { execSync } from "node:child_process";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";

/** A page in the chromium on PATH (or in CHROMIUM), with a record of its requests and its errors. */
export async function openPage(viewport = { width: 1280, height: 860 }) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport });
  const page = await context.newPage();
  const [requested, problems] = [[], []];
  context.on("request", (request) => requested.push(request.url()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`));
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()),
  );
  return {
    page,
    requested,
    problems,
    /** Everything that the browser keeps for the page, as one text. */
    stored: async () =>
      JSON.stringify([
        await context.storageState({ indexedDB: true }),
        await page.evaluate(() => ({ ...sessionStorage })),
        page.url(),
      ]),
    /** Saves a picture when SCREENSHOTS names a folder. */
    async screenshot(name, options?) {
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, ...options });
    },
  };
}
