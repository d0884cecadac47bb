import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { fakeAccount, runOf, runsOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { openDashboard } from "../support/dashboard.ts";
import { gatewayFor } from "../support/gateway.ts";
import { refuse } from "../support/scripted-api.ts";

async function opened(runs, changes = {}) {
  const account = fakeAccount(runs);
  const { url, api } = await gatewayFor(Object.assign(account.routes, changes), { POLL_INTERVAL_MS: "50" });
  const dashboard = await openDashboard(url);
  const { details, button } = dashboard;
  return {
    ...dashboard,
    account,
    lines: details.getByRole("listitem"),
    outcomes: details.locator(".outcome"),
    async created() {
      await button("Create Run").click();
      await shown(details.getByRole("heading")).toMatch(/^made-/);
      return JSON.parse(api.callsTo("POST /runs").at(-1).body);
    },
  };
}

test("each result says what the judge made of it, and the failures can be run again", async () => {
  const { lines, outcomes, button, created } = await opened([runOf("mixed", "+-!+", { solver: "v1\r\n" })]);
  await shown(outcomes).toBe("Accepted | Rejected | Error | Accepted");
  await button("Failures 2").click();
  await shown(lines).toMatch(/^[^|]*p1 · claims true Rejected \| [^|]*p2 Out of time Error$/);
  await button("Run the failures").click();
  expect(await created()).toEqual({
    solverName: "mixed",
    solverCode: "v1\r\n",
    allowedModels: ["model-a"],
    problemIds: ["p1", "p2"],
  });
});

test("an unknown acceptance looks like neither answer, and is never run as a failure", async () => {
  const { outcomes, button, details } = await opened([runOf("unclear", "?¿!")]);
  await shown(outcomes).toBe("Unknown | Unknown | Error");
  expect(await details.locator(".badge.good, .badge.bad").count()).toBe(0);
  await shown(details).toContain("Known failures 1 Unknown 2");
  expect(await button("Run the failures").count()).toBe(0);
});

test("all 230 results show although the API pages them at 25", async () => {
  const { outcomes } = await opened([runOf("long", "+".repeat(230))]);
  await expect.poll(() => outcomes.allInnerTexts()).toEqual(Array(230).fill("Accepted"));
});

test("results that can't be read are not taken for failures", async () => {
  const changes = { "/runs/shy/results": refuse(500, "OOPS") };
  const { page, outcomes, details, freshness, account } = await opened([runOf("shy", "+-")], changes);
  await shown(details).toContain("The results could not be read");
  await shown(details).not.toMatch(/failures/i);
  await shown(freshness).toMatch(/^Partly out of date/);
  await shown(outcomes).toBe("Not read | Not read");
  delete account.routes["/runs/shy/results"];
  await page.clock.fastForward("00:16");
  await shown(outcomes).toBe("Accepted | Rejected");
  await shown(freshness).toMatch(/^Live/);
});

test("problems that a Run completed and the API has no row for are unknown, not failures", async () => {
  const { run, results } = runOf("short", "+".repeat(10));
  const { details, lines } = await opened([{ run, results: results.slice(0, 4) }]);
  await shown(details).toContain("Known failures 0");
  await shown(lines.filter({ hasNotText: "claims" }).locator(".outcome")).toBe(
    Array(6).fill("Unknown").join(" | "),
  );
});

test("a comparison with an active Run says how old it is, and catches up when that Run ends", async () => {
  const { page, details, freshness, button, account } = await opened([
    runOf("new", "+++"),
    runOf("old", "-.."),
  ]);
  await page.getByLabel("Compare with").selectOption("old");
  await shown(details).toMatch(/The other Run is still active\. This is as of \d+:\d\d.*Fixed 1/);
  await shown(freshness).toMatch(/^As of \d+:\d\d/);
  account.replace(runOf("old", "--."));
  await button("Update").click();
  await shown(details).toContain("Fixed 2");
  account.replace(runOf("old", "---"));
  await shown(details).toContain("Fixed 3");
  await shown(freshness).toMatch(/^Live/);
});

test("Runs with one name can be told apart when choosing one to compare with", async () => {
  const named = (id, solver, createdAt) =>
    runOf(id, "+", { solver, createdAt, params: { solverName: "solver.py" } });
  const { details } = await opened([
    named("c", "v2", "2026-10-05T09:05:00Z"),
    named("b", "v1", "2026-10-05T09:00:40Z"),
    named("a", "v1", "2026-10-05T09:00:05Z"),
  ]);
  const label = (time) =>
    expect.stringMatching(`^5 Oct.*, ${time} · ${hash("sha256", "v1").slice(0, 8)} · solver.py$`);
  await expect
    .poll(() => details.locator("option").allInnerTexts())
    .toEqual(["Compare with…", label("14:30:40"), label("14:30:05")]);
});

test("a comparison shows what was fixed and broken, and keeps up with the Run", async () => {
  const { page, details, lines, button, account } = await opened([
    runOf("new", "+-+."),
    runOf("old", "-++!"),
  ]);
  await page.getByLabel("Compare with").selectOption("old");
  await shown(details).toContain("Fixed 1 Broken 1 Unknown 0 Unchanged 1");
  await shown(lines).toMatch(/p0 .* Rejected → Accepted$/);
  await button("Broken").click();
  await shown(lines).toMatch(/p1 .* Accepted → Rejected$/);
  account.replace(runOf("new", "+-++"));
  await shown(details).toContain("Fixed 2");
});

test("each solver's coverage is a bar, and the untried fill the form as far as they fit", async () => {
  const { open, lines, account, details, created } = await opened([
    runOf("b", "++-!.", { solver: "v2" }),
    runOf("a", "+", { solver: "v1" }),
  ]);
  account.usage = { credits: { available: 0.3 } };
  await open("Solvers");
  await expect
    .poll(() => lines.getByRole("img").evaluateAll((bars) => bars.map((bar) => bar.ariaLabel)))
    .toEqual([
      "2 accepted, 1 rejected, 1 with an error, 0 unknown, 1 under way, 195 untried",
      "1 accepted, 0 rejected, 0 with an error, 0 unknown, 0 under way, 199 untried",
    ]);
  await shown(details.page().getByRole("region", { name: "Allowance" })).toContain("0.3 of 50");
  await lines.first().getByRole("button", { name: "Run the untried" }).click();
  expect(await created()).toMatchObject({ solverCode: "v2", problemIds: ["p5", "p6", "p7"] });
});

test("a report that a new Run has outdated offers nothing until it is updated", async () => {
  const { open, details, button, account } = await opened([runOf("a")]);
  await shown(details).toContain("Accepted");
  await open("Solvers");
  await shown(details).toContain("199 untried");
  account.runs.unshift(runOf("b", "++."));
  account.usage = { activity: { runsCreated: { total: 62 } } };
  await shown(details).toContain("A Run has begun or ended since this report");
  expect(await button("Run the untried").isDisabled()).toBe(true);
  await button("Update").click();
  await shown(details).toContain("197 untried");
  expect(await button("Run the untried").isEnabled()).toBe(true);
  account.replace(runOf("b", "+++"));
  await shown(details).toContain("A Run has begun or ended since this report");
});

test("a report that leaves older Runs out shows no coverage until the user reads on", async () => {
  const { open, details, button } = await opened(runsOf(52));
  await open("Solvers");
  await shown(details).toMatch(/50 Runs.*You have older Runs/);
  await shown(details).not.toMatch(/untried|could not be read/);
  await button("Read up to 200 Runs").click();
  await shown(details).toMatch(/52 Runs.*199 untried/);
  await details.getByLabel("Since").fill("2026-10-06");
  await shown(details).toMatch(/0 Runs since 2026-10-06 .* counts as untried\.$/);
});
