import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { callLimit, runOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { clientOf } from "../support/client.ts";
import { dashboardOver } from "../support/dashboard.ts";
import { KEY } from "../support/gateway.ts";
import { refuse } from "../support/scripted-api.ts";

test("each result says what the judge made of it, and the failures can be run again", async () => {
  const { lines, outcomes, button, created } = await dashboardOver([
    runOf("mixed", "+-!+", { solver: "v1\r\n" }),
  ]);
  await shown(outcomes).toBe("Accepted | Rejected | Error | Accepted");
  await button("Failures 2").click();
  await shown(lines).toMatch(
    /^[^|]*p1 · claims true · judged incorrect Rejected \| [^|]*p2 Out of time Error$/,
  );
  await button("Run the failures").click();
  expect(await created()).toEqual({
    solverName: "mixed",
    solverCode: "v1\r\n",
    allowedModels: ["model-a"],
    problemIds: ["p1", "p2"],
  });
});

test("an unknown acceptance looks like neither answer, and is never run as a failure", async () => {
  const { outcomes, button, details } = await dashboardOver([runOf("unclear", "?¿!")]);
  await shown(outcomes).toBe("Unknown | Unknown | Not accepted");
  await shown(details.locator(".badge.good, .badge.bad")).toBe("Not accepted");
  await shown(details).toContain("Known failures 1 Unknown 2");
  expect(await button("Run the failures").count()).toBe(0);
});

test("all 230 results show although the API pages them at 25", async () => {
  const { outcomes } = await dashboardOver([runOf("long", "+".repeat(230))]);
  await expect.poll(() => outcomes.allInnerTexts()).toEqual(Array(230).fill("Accepted"));
});

test("results that can't be read are not taken for failures", async () => {
  const routes = { "/runs/shy/results": refuse(500, "OOPS") };
  const { page, outcomes, details, freshness, account } = await dashboardOver([runOf("shy", "+-")], {
    routes,
  });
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
  const { details, lines } = await dashboardOver([{ run, results: results.slice(0, 4) }]);
  await shown(details).toContain("Known failures 0");
  await shown(lines.filter({ hasNotText: "claims" }).locator(".outcome")).toBe(
    Array(6).fill("Unknown").join(" | "),
  );
});

test("a comparison with an active Run says how old it is, and catches up when that Run ends", async () => {
  const { page, details, freshness, button, account } = await dashboardOver([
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
  const { details } = await dashboardOver([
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
  const { page, details, lines, button, account } = await dashboardOver([
    runOf("new", "+-+."),
    runOf("old", "-++-"),
  ]);
  await page.getByLabel("Compare with").selectOption("old");
  await shown(details).toContain("Fixed 1 Broken 1 Unchanged 1");
  await shown(lines).toMatch(/p0 .* Rejected → Accepted$/);
  await button("Broken").click();
  await shown(lines).toMatch(/p1 .* Accepted → Rejected$/);
  account.replace(runOf("new", "+-++"));
  await shown(details).toContain("Fixed 2");
});

test("a result with no snippet shows the judge's word, and is counted as the legend counts it", async () => {
  const { lines, details } = await dashboardOver([runOf("mixed", "+-~!_")]);
  await shown(details).toContain("1 accepted 2 rejected 1 with an error 1 not attempted");
  await shown(lines.nth(1)).toMatch(/judged incorrect Rejected$/);
  await shown(lines.nth(2)).toMatch(/p2 · judged unparsed Rejected$/);
  await shown(lines.nth(4)).toMatch(/Not attempted$/);
});

test("an error is neither broken nor fixed", async () => {
  const { page, details } = await dashboardOver([runOf("new", "!+"), runOf("old", "+!")]);
  await page.getByLabel("Compare with").selectOption("old");
  await shown(details).toContain("Fixed 0 Broken 0 Recovered 1 Errored 1");
});

test("on 360 calls a day, progress shows ahead of the results, and the page is not called live", async () => {
  const limit = callLimit(360, 86_400_000);
  const { details, outcomes, freshness, account, url } = await dashboardOver([runOf("slow", "+..")], {
    limit,
  });
  await shown(outcomes).toBe("Accepted | Waiting | Waiting");
  // Any read with this key stands in for the next poll.
  const poll = () => clientOf(url, KEY).query('{ run(id: "slow") { status } }');
  account.replace(runOf("slow", "++."));
  await poll();
  await shown(details).toContain("2 of 3 problems");
  await shown(freshness).toMatch(/^As of/);
  account.replace(runOf("slow", "+++"));
  await poll();
  await shown(outcomes).toBe("Accepted | Accepted | Accepted");
  await shown(freshness).not.toMatch(/^As of/);
});

test("a charge that settles long after the Run ended still shows", async () => {
  const { details, account } = await dashboardOver([runOf("late", "+", { credits: { charged: null } })]);
  await shown(details).toContain("0.1 credits so far");
  account.replace(runOf("late", "+"));
  await shown(details).toContain("0.1 credits charged");
});
