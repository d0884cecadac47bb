import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { runOf, runsOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { dashboardOver } from "../support/dashboard.ts";

async function downloaded({ page, button }) {
  const [download] = await Promise.all([page.waitForEvent("download"), button("Download CSV").click()]);
  const text = (await buffer(await download.createReadStream())).toString();
  return { name: download.suggestedFilename(), text };
}

/** Reads RFC 4180 into one object for each row. */
function recordsOf(text) {
  const rows = [[]];
  for (const [, quoted, bare, end] of text.slice(1).matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== ",") rows.push([]);
  }
  const [names, ...records] = rows.slice(0, -1);
  return records.map((cells) => Object.fromEntries(cells.map((cell, index) => [names[index], cell])));
}

test("a Run's CSV keeps its text, makes no formula of it, and costs no call", async () => {
  const snippets = {
    'unsolved goals, "h"\n⊢ x ◇ y': 'unsolved goals, "h"\n⊢ x ◇ y',
    "+1": "'+1",
    " -1": "' -1",
    "@SUM(A1)": "'@SUM(A1)",
    "\t=1": "\t'=1",
    "a;=1+1;b\n=2": "a;'=1+1;b\n'=2",
  };
  const { run, results } = runOf("mine", "!!!!!!", { params: { solverName: "=1+1" } });
  const rows = Object.keys(snippets).map((errorSnippet, index) => ({
    ...results[index],
    errorSnippet,
    elapsedMs: 12.5,
  }));
  const dashboard = await dashboardOver([{ run, results: rows }], { pollMs: 60_000 });
  await shown(dashboard.outcomes).toContain("Error");
  const calls = dashboard.api.called();
  const { name, text } = await downloaded(dashboard);

  expect([name, text[0]]).toEqual(["mine-results.csv", "\ufeff"]);
  expect(recordsOf(text).map(({ error }) => error)).toEqual(Object.values(snippets));
  expect(recordsOf(text)[0]).toMatchObject({
    problem_id: "p0",
    hypothesis: run.params.problems[0].lhsText,
    accepted: "false",
    outcome: "ERROR",
    judge_status: "",
    elapsed_ms: "12.5",
    solver_name: "'=1+1",
    run_id: "mine",
  });
  expect(dashboard.api.called()).toEqual(calls);
});

test("a set's CSV has every result once, over several pages, or nothing is saved", async () => {
  const runs = [
    ...runsOf(10, "+".repeat(200)),
    runOf("mixed", "+-".repeat(100)),
    runOf("other-set", "+", { from: 300 }),
  ];
  const dashboard = await dashboardOver(runs, { pollMs: 60_000 });
  const { page, open, button, details, url } = dashboard;
  await open("Problems");
  const { name, text } = await downloaded(dashboard);
  const records = recordsOf(text);
  expect([name, records.length]).toEqual(["hard2-results.csv", 2_200]);
  expect(new Set(records.map((record) => record.run_id + record.problem_id)).size).toBe(2_200);
  expect(records.at(-1)).toMatchObject({ goal: expect.stringContaining("◇"), judge_status: "incorrect" });

  await page.route(url, (route) =>
    route.request().postDataJSON().variables.after ? route.abort() : route.continue(),
  );
  await button("Download CSV").click();
  await shown(details.getByRole("alert")).toMatch(/^Nothing was saved\./);
});
