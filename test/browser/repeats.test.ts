import { expect, test } from "vitest";
import { callLimit, PROBLEM_IDS, runOf, runsOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { dashboardOver, openDashboard, SOLVER } from "../support/dashboard.ts";
import { drop, inTurn, refuse } from "../support/scripted-api.ts";

const solver = SOLVER.buffer.toString();
const LEAVE_OUT = /Leave out the 5 problems that this solver has run or is running/;

test("after a slice, Back and the same solver give the next slice, and a repeat is named", async () => {
  const { page, fillForm, created, details } = await dashboardOver([runOf("earlier")], { pollMs: 60_000 });
  await fillForm();
  expect((await created()).problemIds).toEqual(PROBLEM_IDS.slice(0, 5));
  await page.goBack();
  await page.getByLabel("Solver file").setInputFiles(SOLVER);
  await page.getByLabel(LEAVE_OUT).uncheck();
  await shown(details.getByRole("note")).toMatch(/^This solver is now running 5 of these problems/);
  await page.getByLabel(LEAVE_OUT).check();
  await shown(details.getByRole("note")).toBe("");
  expect((await created()).problemIds).toEqual(PROBLEM_IDS.slice(5, 10));
});

test("a form that is open in a second tab hears of the first tab's slice", async () => {
  const { fillForm, created, details, url } = await dashboardOver([runOf("earlier")], { pollMs: 60_000 });
  const second = await openDashboard(url);
  await fillForm();
  await second.fillForm();
  await second.button("Create Run").click();
  await shown(second.details.getByRole("heading")).toBe("made-1");
  await shown(details).toMatch(LEAVE_OUT);
  expect((await created()).problemIds).toEqual(PROBLEM_IDS.slice(5, 10));
});

test("after “I found it”, the same solver gets the next slice", async () => {
  const { fillForm, created, button, account } = await dashboardOver([runOf("earlier")]);
  account.routes["POST /runs"] = inTurn((call) => account.create(call) && drop(call), account.reply);
  await fillForm();
  await button("Create Run").click();
  await button("I found it").click();
  await fillForm();
  expect((await created()).problemIds).toEqual(PROBLEM_IDS.slice(5, 10));
});

test("the same file with other models, or on the other track, is another solver", async () => {
  const { page, fillForm, details, created } = await dashboardOver([
    runOf("solo", "++-!+", { solver }),
    runOf("marathon", "+", { solver, track: "marathon", params: { allowedModels: ["model-b"] } }),
  ]);
  await fillForm();
  await shown(details).toMatch(LEAVE_OUT);
  await page.getByLabel("Models").fill("model-b");
  expect((await created()).problemIds).toEqual(PROBLEM_IDS.slice(0, 5));
});

test("a Run's failures leave out what has been solved since, or is running", async () => {
  const { open, button, details, created } = await dashboardOver([
    runOf("later", "+.", { from: 300 }),
    runOf("first", "---", { from: 300 }),
  ]);
  await open("first");
  await button("Run the failures").click();
  await shown(details).toContain("Leave out the 2 problems that this solver has solved or is running");
  await button("Take 1").click();
  await shown(details.getByRole("note")).toMatch(/^This solver has already run 1 of these/);
  expect((await created()).problemIds).toEqual(["p302"]);
});

test("with a long history unread, the form says that it can't tell, and what finding out costs", async () => {
  const runs = [...runsOf(40, "+-"), runOf("oldest", "+++++", { solver })];
  const { fillForm, details, button, api } = await dashboardOver(runs, { pollMs: 60_000 });
  await fillForm();
  await shown(details).toMatch(/can't tell yet whether this solver has already run.*\d+ API calls/);
  expect(await button("Create Run").isEnabled()).toBe(true);
  expect(api.called()).not.toContain("/runs/oldest");
  await button("Read my history").click();
  await shown(details).toMatch(LEAVE_OUT);
});

test("when an earlier Run can't be read, the form says so", async () => {
  const routes = { "/runs/shy/results": refuse(500, "OOPS") };
  const { fillForm, details } = await dashboardOver([runOf("new"), runOf("shy", "+-", { solver })], {
    routes,
  });
  await fillForm();
  await shown(details.getByRole("alert")).toMatch(/^What this solver has already run could not be read.*shy/);
});

test("on 360 calls a day, the form costs one call for a Run, whatever is typed", async () => {
  const limit = callLimit(360, 86_400_000);
  const { page, open, fillForm, details, settled, api } = await dashboardOver([runOf("earlier")], { limit });
  await fillForm();
  await open("earlier");
  await shown(details).toContain("Accepted");
  await settled();
  const before = api.calls.length;
  await open("New Run");
  for (const count of ["1", "12", "10"]) {
    await page.getByLabel("How many").fill(count);
    await shown(details).toContain(`This Run of ${count} problem`);
    await page.clock.runFor(1_000);
  }
  await page.getByLabel("Models").fill("model-b");
  await settled();
  expect(api.called().slice(before)).toEqual(["/runs"]);
});
