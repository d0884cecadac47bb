import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openPage } from "../support/browser.ts";
import { NOWHERE, ROOT } from "../support/command.ts";
import { freePort } from "../support/free-port.ts";

const HOSTILE_NAME = "<img src=x onerror=alert(1)>";
let url: string;
let command: ReturnType<typeof spawn>;

beforeAll(async () => {
  const port = await freePort();
  url = `http://127.0.0.1:${port}`;
  const env = { ...process.env, SAIR_API_URL: NOWHERE, POLL_INTERVAL_MS: "300" };
  const args = ["--import", "tsx", "scripts/dashboard.ts", "--host", "127.0.0.1", "--port", port];
  command = spawn(process.execPath, args, { cwd: ROOT, env, stdio: "ignore" });
  while (!(await fetch(url).catch(() => undefined))?.ok)
    await new Promise((resolve) => setTimeout(resolve, 100));
});

afterAll(async () => {
  command.kill();
  await once(command, "exit");
});

test("neither a Run of errors nor a claim of true looks like a success", async () => {
  const { page, problems, screenshot } = await openPage({ width: 1280, height: 900 });
  await page.goto(url);
  const details = page.getByRole("region", { name: "Details" });
  await details.getByText(/^([5-9]|\d\d) of 60 problems/).waitFor();
  await screenshot("dashboard");
  expect(await details.getByText("Claims true").first().getAttribute("class")).toBe("badge ");
  await page.getByRole("button", { name: /rewrite-search v1/ }).click();
  expect(await details.getByText("Only errors").getAttribute("class")).toBe("badge bad");
  expect(problems).toEqual([]);
});

test("a Run is created by keyboard and watched to its end, and its name stays text", async () => {
  const { page, problems, screenshot } = await openPage();
  await page.goto(url);
  await page.getByText("rewrite-search v2").waitFor();
  const runsLeft = () => page.locator(".figure").nth(1).innerText().then(Number.parseFloat);
  const runsLeftBefore = await runsLeft();

  await page.getByRole("button", { name: "New Run" }).press("Enter");
  await page.getByLabel("Solver name").focus();
  for (const text of [HOSTILE_NAME, undefined, undefined, "150", "print('◇')"]) {
    if (text) await page.keyboard.type(text);
    await page.keyboard.press("Tab");
  }
  expect(await page.getByLabel("Models").inputValue()).toBe("demo-model-120b");
  await page.getByText("This Run has 150 problems, and one Run may have 100.").waitFor();
  expect(await page.getByRole("button", { name: "Create Run" }).isDisabled()).toBe(true);
  await screenshot("new-run");

  await page.getByLabel("Number of problems").fill("3");
  await page.getByText("0.3 credits").waitFor();
  await page.keyboard.press("Enter");
  const details = page.getByRole("region", { name: "Details" });
  await details.getByText("Running").waitFor();
  await details.getByText("credits charged").waitFor();
  expect(await details.getByRole("heading").innerText()).toBe(HOSTILE_NAME);
  expect(await details.getByRole("listitem").count()).toBe(3);
  const newest = await page
    .getByRole("region", { name: "History" })
    .getByRole("listitem")
    .first()
    .innerText();
  expect(newest).toContain(HOSTILE_NAME);
  expect(newest).toMatch(/Finished|accepted\n|Only errors/);
  expect([await runsLeft(), await page.locator("img").count(), problems]).toEqual([
    runsLeftBefore - 1,
    0,
    [],
  ]);
});

test("it fits a phone, and another key sees an error and nothing of the first", async () => {
  const { page, stored, screenshot } = await openPage({ width: 375, height: 740 });
  await page.goto(url);
  await page.getByRole("button", { name: /finite-models/ }).click();
  await page.getByText("The evaluator stopped answering.").waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await screenshot("phone", { fullPage: true });

  await page.getByLabel("SAIR key").fill("sair_wrong_key");
  await page.keyboard.press("Enter");
  await expect
    .poll(() => page.getByRole("alert").allInnerTexts())
    .toEqual(Array(2).fill(expect.stringContaining("did not accept this key")));
  expect(await page.locator("body").innerText()).not.toContain("finite-models");
  expect(await stored()).not.toContain("sair_wrong_key");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await screenshot("wrong-key");
});
