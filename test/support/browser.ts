import { chromium } from "playwright-core";
import { expect, inject, onTestFinished } from "vitest";

export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 375, height: 740 };

/** Polls the text that a reader sees, with each run of white space as one space. */
export const shown = (locator) =>
  expect.poll(async () => (await locator.allInnerTexts()).join(" | ").replace(/\s+/g, " ").trim(), {
    interval: 50,
  });

/** A page with storage and connections of its own, and a record of its requests and its errors. */
export async function openPage(viewport = DESKTOP) {
  const browser = await chromium.connect(inject("browserUrl"));
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport, locale: "en-GB", timezoneId: "Asia/Kolkata" });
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
