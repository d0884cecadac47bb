import { expect, test } from "vitest";
import { fakeAccount, runOf, runsOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { openDashboard } from "../support/dashboard.ts";
import { gatewayFor } from "../support/gateway.ts";
import { refuse } from "../support/scripted-api.ts";

const POLLING = { POLL_INTERVAL_MS: "50" };
const NO_POLLING = { POLL_INTERVAL_MS: "60000" };

async function opened(account, settings = POLLING) {
  const { url, api } = await gatewayFor(account.routes, settings);
  return { ...(await openDashboard(url)), api };
}

const names = (rows) => expect.poll(() => rows.locator("a strong").allInnerTexts());
const ids = ({ runs }) => runs.map(({ run }) => run.runId);

test("five active Runs end, another is created elsewhere, and every row stays true", async () => {
  const account = fakeAccount(runsOf(5, "+."));
  const { rows, details, problems } = await opened(account);
  await shown(rows.locator(".badge")).toBe(Array(5).fill("Running").join(" | "));

  for (const id of ids(account)) account.replace(runOf(id, "++"));
  await shown(rows.locator(".badge")).toBe(Array(5).fill("All accepted").join(" | "));
  account.runs.unshift(runOf("elsewhere", "."));
  account.usage = { activity: { runsCreated: { total: 62 } } };
  await names(rows).toEqual(ids(account));
  await shown(details.getByRole("heading")).toBe("run-0");
  expect(problems).toEqual([]);
});

test("short pages add up, the keyboard keeps its place, and rows below the first page stay live", async () => {
  const account = fakeAccount(runsOf(7, "."));
  account.pageSize = 3;
  const { rows, button, page } = await opened(account);
  const focused = page.locator(":focus strong");
  await button("Older Runs").press("Enter");
  await shown(focused).toBe("run-3");

  account.runs.unshift(runOf("elsewhere"));
  account.usage = { activity: { runsCreated: { total: 62 } } };
  await shown(rows.first()).toContain("elsewhere");
  await button("Older Runs").press("Enter");
  await shown(focused).toBe("run-6");
  await names(rows).toEqual(ids(account));
  expect(await button("Older Runs").count()).toBe(0);

  for (const id of ["run-2", "run-6"]) account.replace(runOf(id));
  await names(rows.filter({ hasText: "All accepted" })).toEqual(["elsewhere", "run-2", "run-6"]);
});

test("when more Runs come than a page holds, paging leaves no gap", async () => {
  const account = fakeAccount(runsOf(3));
  account.pageSize = 2;
  const { rows, button } = await opened(account, NO_POLLING);
  await names(rows).toEqual(["run-0", "run-1"]);
  account.runs.unshift(...["a", "b", "c"].map((id) => runOf(id)));
  await button("Refresh").click();
  await names(rows).toEqual(["a", "b"]);
  await button("Older Runs").click();
  await names(rows).toEqual(["a", "b", "c", "run-0"]);
});

test("a Run that can't be read keeps a row, which says so and can be retried", async () => {
  const account = fakeAccount(runsOf(3));
  account.routes["/runs/run-1"] = refuse(500, "OOPS");
  const { rows, freshness } = await opened(account, NO_POLLING);
  await shown(rows).toMatch(/^run-0 .* \| run-1 could not be read\..*Try again \| run-2 /);
  await shown(freshness).toMatch(/^Not live/);

  delete account.routes["/runs/run-1"];
  await rows.getByRole("button", { name: "Try again" }).click();
  await names(rows).toEqual(ids(account));
  await shown(rows).not.toContain("could not be read");
});

test("ten Runs that all get 429 are ten rows, with the time on the reader's clock", async () => {
  const account = fakeAccount(runsOf(10));
  account.routes["*"] = refuse(429, "RATE_LIMITED", "No.", { "retry-after": "3600" });
  const { rows, history } = await opened(account, NO_POLLING);
  await expect.poll(() => rows.filter({ hasText: "could not be read" }).count()).toBe(10);
  await shown(rows.first()).toMatch(/\d:\d\d \(in 60 min/);
  await shown(history).not.toMatch(/No Runs yet|RATE_LIMITED|\dT\d/);
});

test("neither a failed older page nor a failed reread takes a row away", async () => {
  const account = fakeAccount([runOf("active", "+."), ...runsOf(11)]);
  const { rows, button, history, details } = await opened(account, NO_POLLING);
  await shown(details).toContain("Accepted");
  const list = account.routes["/runs"];
  account.routes["/runs"] = (call) => (call.query.cursor ? refuse(500, "OOPS") : list)(call);
  await button("Older Runs").click();
  await shown(history).toContain("Older Runs could not be read");
  await names(rows).toHaveLength(10);

  account.routes["/runs"] = list;
  await button("Try again").click();
  await names(rows).toEqual(ids(account));

  account.routes["/runs/active"] = refuse(500, "OOPS");
  await button("Refresh").click();
  await shown(rows.first()).toMatch(/^active Running .* may be out of date/);
  await shown(details).toMatch(/latest state could not be read.*Accepted/);
  await names(rows).toEqual(ids(account));
});

test("an idle page makes no call of its own, and reads no Run beyond the first page", async () => {
  const { details, page, api, settled } = await opened(fakeAccount(runsOf(15)), NO_POLLING);
  await shown(details).toContain("Accepted");
  await settled();
  const calls = api.called();
  expect(calls).not.toContain("/runs/run-10");
  expect(calls.filter((route) => route.endsWith("/results"))).toEqual(["/runs/run-0/results"]);
  expect(calls.length).toBeLessThanOrEqual(15);

  await page.clock.fastForward("01:00:00");
  await settled();
  expect(api.called()).toEqual(calls);
});

test("Refresh removes Runs that were deleted elsewhere, on older pages too", async () => {
  const account = fakeAccount(runsOf(9));
  account.pageSize = 3;
  const { rows, button, details, settled } = await opened(account, NO_POLLING);
  for (const count of [6, 9]) {
    await button("Older Runs").click();
    await names(rows).toHaveLength(count);
  }
  for (const index of [8, 4, 0]) account.runs.splice(index, 1);
  await button("Refresh").click();
  await names(rows).toEqual(ids(account));
  await shown(details.getByRole("heading")).toBe("run-1");
  await settled();
  expect(await button("Older Runs").count()).toBe(0);
});

test("a time has its date unless it is today's, by the reader's calendar", async () => {
  const { page, details, open } = await opened(
    fakeAccount([
      runOf("today", "+", { createdAt: "2026-10-05T18:40:00Z" }),
      runOf("last-night", "+", { createdAt: "2026-10-05T18:20:00Z" }),
      runOf("last-year", "+", { createdAt: "2025-10-05T18:40:00Z" }),
    ]),
    NO_POLLING,
  );
  // Ten past one in the morning of 6 October, in India.
  await page.clock.setFixedTime("2026-10-05T19:40:00Z");
  for (const [id, time] of [
    ["last-night", "5 Oct, 23:50"],
    ["today", "0:10"],
    ["last-year", "6 Oct 2025, 0:10"],
  ]) {
    await open(id);
    await shown(details).toContain(`${id} · ${time} ·`);
  }
});

test("the first screen says when the Playground is read-only, and explains held credits", async () => {
  const blockers = [{ code: "PLAYGROUND_READ_ONLY", retryAt: null }];
  const usage = { availability: { canCreateRun: false, blockers }, credits: { reserved: 2 } };
  const { page, history } = await opened(Object.assign(fakeAccount(), { usage }));
  await shown(page.getByRole("status")).toContain("takes no new Runs");
  await shown(history).toBe("History No Runs yet.");
  await shown(page.getByRole("region", { name: "Allowance" })).toMatch(/2 held.*set aside for active Runs/);
});
