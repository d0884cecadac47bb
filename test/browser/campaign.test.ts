import { expect, test } from "vitest";
import { runOf, runsOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { dashboardOver } from "../support/dashboard.ts";
import { hang, page as pageOf, refuse } from "../support/scripted-api.ts";

const NO_POLLING = { pollMs: 60_000 };
const setOf = (size) => ({
  "/problem-sets/hard2": pageOf(Array.from({ length: size }, (_, index) => ({ id: `p${index}` }))),
});
const by = (solver, id, marks, changes = {}) =>
  runOf(id, marks, { solver, ...changes, params: { solverName: solver, ...changes.params } });

/** Each row of the grid, as a screen reader has it. */
const gridOf = (page) =>
  expect.poll(() =>
    page
      .locator("tbody tr")
      .evaluateAll((rows) =>
        rows.map((row) => [...row.cells].map((cell) => cell.ariaLabel ?? cell.textContent).join(", ")),
      ),
  );

test("the grid shows the result that counts, each kind in its own shape, and filters to the unsolved", async () => {
  const { page, open, button, details, problems } = await dashboardOver(
    [
      by("v2", "active", "-+."),
      by("v1", "outage", "!!!!"),
      by("v1", "first", "++-"),
      by("v3", "unclear", "?¿", { from: 3 }),
    ],
    { routes: setOf(6) },
  );
  await open("Problems");
  await shown(page.getByRole("columnheader")).toMatch(/^Problem \| v1 \w{8} 2 \| v2 \w{8} 1 \| v3 \w{8} 0$/);
  const rows = [
    "p0, accepted, failed, untried",
    "p1, accepted, accepted, untried",
    "p2, failed, under way, untried",
    "p3, with an error, untried, unknown",
    "p4, untried, untried, unknown",
    "p5, untried, untried, untried",
  ];
  await gridOf(page).toEqual(rows);
  await shown(details).toContain("2 of 6 problems solved");
  const shapes = await page.locator("td").evaluateAll((cells) =>
    cells.map((cell) => {
      const { clipPath, borderRadius, borderStyle } = getComputedStyle(cell, "::before");
      return [clipPath, borderRadius, borderStyle].join();
    }),
  );
  expect(new Set(shapes).size).toBe(6);

  await button("Unsolved 4").click();
  await gridOf(page).toEqual(rows.slice(2));
  expect(problems).toEqual([]);
});

test("a problem opens its equations and every attempt, and gives the focus back", async () => {
  const runs = [by("v2", "c", "+~"), by("v1", "b", "+!"), by("v1", "a", "++")];
  const { page, open, button, details } = await dashboardOver(runs, NO_POLLING);
  const { lhsText, rhsText } = runs[0].run.params.problems[1];
  const dialog = page.getByRole("dialog", { name: "p1" });
  await open("Problems");
  await button(/^p1$/).press("Enter");
  await shown(dialog).toContain(`Does ${lhsText} imply ${rhsText} 3 attempts`);
  await shown(dialog.getByRole("listitem")).toMatch(
    /^v2 .* judged unparsed Rejected \| v1 .* Out of time Error \| v1 .* Accepted$/,
  );
  await page.keyboard.press("Escape");
  await shown(page.locator(":focus")).toBe("p1");

  await page.locator("tbody tr").nth(1).getByRole("cell").first().click();
  await dialog.getByRole("link").last().click();
  await shown(details).toMatch(/^v1 All accepted a ·/);
});

test("with 1,000 problems and 20 solvers, only the rows in view are laid out", async () => {
  const runs = Array.from({ length: 40 }, (_, index) =>
    by(`v${index % 20}`, `run-${index}`, "+-".repeat(50), { from: index * 22 }),
  );
  const { page, open, button } = await dashboardOver(runs, { ...NO_POLLING, routes: setOf(1_000) });
  await open("Problems");
  await button("Read my history").click();
  await shown(page.locator(".choices")).toBe("All 1,000 Unsolved 521");
  const laidOut = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("td")].map((cell) =>
        cell.checkVisibility({ contentVisibilityAuto: true }),
      ),
    );
  await expect.poll(laidOut).toSatisfy((cells) => cells.length === 20_000 && cells.includes(true));
  const cells = await laidOut();
  expect(cells.filter(Boolean).length).toBeLessThan(2_000);

  await page.locator("tbody button").last().click();
  await shown(page.locator("dialog")).toMatch(/^p999 .*No solver has a result/);
});

test("solvers rank by problems accepted on the chosen set, and then by rate", async () => {
  const routes = { "/problem-sets/hard1": pageOf([{ id: "p300" }, { id: "p301" }]) };
  const { page, open, lines } = await dashboardOver(
    [
      by("lucky", "e", "+"),
      by("wide", "d", "+++---"),
      by("best", "c", "!!!!"),
      by("best", "b", "+++-"),
      by("best", "a", "++", { track: "marathon", params: { allowedModels: ["m2", "m1"] } }),
      by("lucky", "elsewhere", "++++++", { from: 300 }),
    ],
    { routes },
  );
  await open("Solvers");
  await expect
    .poll(async () => (await lines.allInnerTexts()).map((text) => text.replace(/\s+/g, " ")))
    .toEqual(
      [
        /^1 best \w{8} Solo · model-a .* 3 of 4 accepted · 75% · 8 attempts/,
        /^2 wide .* 3 of 6 accepted · 50% · 6 attempts/,
        /^3 best \w{8} Marathon · m1, m2 .* 2 of 2 accepted/,
        /^4 lucky .* 1 of 1 accepted/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  await page.getByLabel("Set").selectOption("hard1");
  await shown(lines).toMatch(/^1 lucky [^|]* 2 of 2 accepted.* \| – wide [^|]* No result on hard1/);
});

test("two solvers are compared across their Runs, on the chosen set", async () => {
  const { page, open, details, button } = await dashboardOver([
    by("v2", "d", "+", { from: 300 }),
    by("v2", "c", "++", { from: 2 }),
    by("v2", "b", "+-"),
    by("v1", "a", "-+!+"),
    by("v1", "elsewhere", "-", { from: 300 }),
  ]);
  await open("Solvers");
  await page.getByRole("combobox", { name: /^with/ }).selectOption({ index: 1 });
  await shown(details).toMatch(/From v1 \w+ to v2 \w+ Fixed 1 Broken 1 Recovered 1 Unchanged 1/);
  await button("Broken").click();
  await shown(details.getByRole("list", { name: "Changes" })).toMatch(/^p1 .* Accepted → Rejected$/);
});

test("a solver's untried problems fill the form as far as they fit", async () => {
  const usage = { credits: { available: 0.3 } };
  const { open, lines, button, created } = await dashboardOver([by("v2", "b", "++-!.")], { usage });
  await open("Solvers");
  await shown(lines).toContain("2 accepted 1 failed 1 with an error 1 under way 195 untried");
  await button("Run the untried").click();
  expect(await created()).toMatchObject({ solverCode: "v2", problemIds: ["p5", "p6", "p7"] });
});

test("the report follows Runs as they begin and end, and is not called live in between", async () => {
  const { open, details, freshness, account } = await dashboardOver([runOf("a")]);
  await open("Solvers");
  await shown(details).toContain("199 untried");
  await shown(freshness).toMatch(/^Live/);
  account.runs.unshift(runOf("b", "++."));
  await shown(details).toMatch(/1 under way 197 untried.*This is as of/);
  await shown(freshness).toMatch(/^As of/);
  account.replace(runOf("b", "+++"));
  await shown(details).toContain("3 of 3 accepted");
  await shown(freshness).toMatch(/^Live/);
});

test("a long first read states its cost, waits to be asked, and shows its progress", async () => {
  const routes = { "/runs/run-59/results": hang };
  const { page, open, details, button, api, account, settled } = await dashboardOver(runsOf(60, "+-"), {
    ...NO_POLLING,
    routes,
  });
  await open("Problems");
  await shown(details).toMatch(/about \d+ API calls/);
  await settled();
  const promised = Number((await details.innerText()).match(/(\d+) API calls/)[1]);
  const before = api.calls.length;
  expect(api.called()).not.toContain("/runs/run-10");

  await button("Read my history").click();
  await expect.poll(() => api.callsTo("/runs/run-59/results")).toHaveLength(1);
  await shown(details).toMatch(/[1-5]\d of 60 Runs read/);
  expect(await page.getByRole("progressbar").getAttribute("max")).toBe("60");
  account.reply(api.callsTo("/runs/run-59/results")[0]);
  await shown(details).toContain("From your 60 Runs");
  // The report itself then reads the set and the first page of history.
  expect(api.calls.length - before).toBeLessThanOrEqual(promised + 2);

  const calls = api.called();
  await open("Solvers");
  await shown(details).toContain("120 attempts");
  expect(api.called()).toEqual(calls);

  account.runs.pop();
  await button("Look for deleted Runs").click();
  await shown(details).toContain("From your 59 Runs");
});

test("a report that fails says why, and catches up", async () => {
  const routes = { "/runs/shy/results": refuse(500, "OOPS") };
  const { page, open, details, freshness, account } = await dashboardOver([runOf("a"), runOf("shy", "+-")], {
    routes,
  });
  await open("Problems");
  await shown(details).toMatch(/The report could not be read.*shy/);
  await shown(details).not.toContain("since");
  await shown(freshness).toMatch(/^Partly out of date/);
  delete account.routes["/runs/shy/results"];
  await page.clock.fastForward("00:16");
  await shown(details).toContain("1 of 200 problems solved");
});
