import { expect, onTestFinished, test, vi } from "vitest";
import { fakeAccount, runOf } from "../support/account.ts";
import { DESKTOP, PHONE, shown } from "../support/browser.ts";
import { demoGateway, gatewayFor, KEY } from "../support/gateway.ts";
import { openGraphiql } from "../support/graphiql.ts";
import { flawsOf } from "../support/page-audit.ts";
import { hang, refuse } from "../support/scripted-api.ts";
import { tcpRelay } from "../support/tcp-relay.ts";

const INPUT = { input: { solverName: "s", solverCode: "pass", allowedModels: [], problemIds: ["p0"] } };
const named = (solverName) => ({ input: { ...INPUT.input, solverName } });
const OURS = "#bar *, #notices *";

async function withSlowCreations() {
  const account = fakeAccount([runOf("active", "+.")]);
  const { url, api } = await gatewayFor(
    { ...account.routes, "POST /runs": hang },
    { POLL_INTERVAL_MS: "50" },
  );
  const relay = await tcpRelay(url);
  const graphiql = await openGraphiql(relay.url, { key: KEY });
  async function post(count) {
    await expect.poll(() => api.callsTo("POST /runs")).toHaveLength(count);
    return api.callsTo("POST /runs").at(-1);
  }
  return { ...graphiql, account, api, relay, post };
}

test("the demo's examples fit the window and run as they stand, with requests to our origin only", async () => {
  const { url } = await demoGateway();
  const graphiql = await openGraphiql(new URL(url).origin);
  const { page, run, answer, requested, problems, screenshot } = graphiql;
  await shown(page.locator("#bar")).toContain("Demo data");
  const editor = page.locator(".graphiql-query-editor");
  const overhang = () =>
    editor.evaluate((box) => {
      const ends = [...box.querySelectorAll(".view-line > span")].map(
        (line) => line.getBoundingClientRect().right,
      );
      return Math.max(...ends) - box.querySelector(".monaco-editor").getBoundingClientRect().right;
    });

  for (const [tab, expected] of [
    ["Overview", '"dailyAllowance": 50'],
    ["Failures", '"accepted": false'],
    ["Changes", '"FIXED"'],
    ["Solvers", '"acceptanceRate": 0.'],
    ["Untried", '"untried": ['],
    ["Unsolved", '"lhsText": "'],
    ["Problem", '"solverName": "rewrite-search v2"'],
    ["Slowest", '"elapsedMs": '],
    ["Archive", '"callsToComplete": '],
    ["Sync", '"isComplete": true'],
    ["Create", '"runId": "demo_'],
  ]) {
    await run(tab);
    await expect.poll(answer).toContain(expected);
    expect(await overhang(), tab).toBeLessThan(0);
    await screenshot(`graphiql-${tab}`);
  }
  expect(await page.getByRole("tablist").evaluate((tabs) => tabs.scrollWidth - tabs.clientWidth)).toBe(0);
  await shown(editor).toMatch(/^[\d ]*# With a real key, this spends credits/);
  for (const viewport of [DESKTOP, PHONE]) {
    await page.setViewportSize(viewport);
    expect(await flawsOf(graphiql, "graphiql", OURS)).toEqual([]);
  }

  const origins = requested
    .filter((address) => !address.startsWith("data:"))
    .map((address) => new URL(address).origin);
  expect(new Set(origins)).toEqual(new Set([new URL(url).origin]));
  expect(problems).toEqual([]);
});

test("five minutes after the demo began, Watch still shows something live", async () => {
  const { url } = await demoGateway();
  const { run, answer } = await openGraphiql(url);
  const now = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 5 * 60_000);
  onTestFinished(() => clock.mockRestore());
  await run("Watch");
  await expect.poll(answer).toContain('"status": "RUNNING"');
  await expect.poll(answer).not.toBe(await answer());
});

test("no key points to the key field, and a pasted one reaches the API and neither storage nor a URL", async () => {
  const { url, api } = await gatewayFor(fakeAccount().routes);
  const { page, run, answer, requested, stored, settle } = await openGraphiql(url);
  for (const [tab, variables] of [["Watch", { id: "r" }], ["Create", INPUT], ["Overview"]]) {
    await run(tab, variables);
    await expect.poll(answer).toContain("Paste it into the key field");
    expect(await answer()).not.toMatch(/header/i);
  }
  await page.keyboard.insertText(` Bearer ${KEY} `);
  await run("Archive");
  await expect.poll(answer).toContain('"runsTotal": ');
  expect(api.calls.map(({ key }) => key)).toEqual([KEY, KEY]);

  await expect.poll(stored).toContain("graphiql:tabState");
  await settle();
  expect([await stored(), ...requested].join()).not.toContain(KEY);
  expect(await page.getByRole("button", { name: "Headers" }).count()).toBe(0);
  await page.reload();
  await page.locator(".graphiql-query-editor", { hasText: "callsToComplete" }).waitFor();
  expect(await page.getByRole("tab").count()).toBe(12);
  expect(await page.getByLabel("SAIR key").inputValue()).toBe("");
});

test("a creation's id can't be missed after a change of tab or Stop, and lands in no other tab", async () => {
  const graphiql = await withSlowCreations();
  const { run, open, play, answer, notices, account, post } = graphiql;
  await run("Create", INPUT);
  const first = await post(1);
  await open("Solvers");
  await shown(notices).toContain("Neither Stop nor a change of tab cancels it");
  account.create(first)(first);
  await shown(notices).toBe("Created Run made-1");
  await graphiql.settle();
  expect(await answer()).toBe("");
  await open("Create");
  await expect.poll(answer).toContain("made-1");

  await run("Create", named("second"));
  const second = await post(2);
  await play();
  account.create(second)(second);
  await shown(notices).toBe("Created Run made-1 | Created Run made-2");

  await run("Create", named("third"));
  refuse(422, "BAD", "Not <b>that</b>.")(await post(3));
  await shown(notices.last()).toMatch(/^Not created\..*Not <b>that<\/b>\./);
  expect(await flawsOf(graphiql, "graphiql-created", OURS)).toEqual([]);
});

test("a broken connection says that a Run may exist, or that it goes on", async () => {
  const graphiql = await withSlowCreations();
  const { run, play, answer, notices, relay, post } = graphiql;
  await run("Create", INPUT);
  await post(1);
  relay.close();
  await shown(notices).toContain("the Run may exist");
  await expect.poll(answer).toContain("the Run may exist");
  expect(await flawsOf(graphiql, "graphiql-doubt", OURS)).toEqual([]);

  await relay.reopen();
  await run("Watch", { id: "active" });
  await expect.poll(answer).toContain("RUNNING");
  relay.cut();
  await expect.poll(answer).toContain("A Run goes on all the same: press Play");
  await play();
  await expect.poll(answer).toContain("RUNNING");
});

test("a solver file of full size goes into the variables byte for byte", async () => {
  const { open, play, choose, setVariables, notices, post } = await withSlowCreations();
  const code = `\ufeff${'print("◇ $& \\n")\u2028\r\n'.repeat(19_000)}`;
  await open("Create");
  await setVariables(INPUT);
  for (const text of [`${code}# an earlier version`, code]) {
    await choose(Buffer.from(text));
    await shown(notices).toContain(`solver.py (${Buffer.byteLength(text)} bytes) is in the variables`);
  }
  await play();
  expect(JSON.parse((await post(1)).body).solverCode === code).toBe(true);
});

test("a refused file leaves no solver to send, and no file can be chosen from another tab", async () => {
  const { page, open, play, choose, answer, setVariables, notices, api } = await withSlowCreations();
  await open("Overview");
  await page.getByRole("button", { name: "Solver file" }).click();
  await shown(notices).toContain("Open the Create tab first");
  await open("Create");
  await setVariables(INPUT);
  await choose(Buffer.from("print('good')"));
  await shown(notices).toContain("is in the variables");
  await choose(Buffer.from("\ufeffprint('newer')", "utf16le"));
  await shown(notices).toBe('solver.py could not be read as UTF-8 text, so "solverCode" is now empty.');
  await play();
  await expect.poll(answer).toContain("`solverCode` is empty");
  expect(api.callsTo("POST /runs")).toEqual([]);
});

test("a double click on Play, or a repeated Ctrl-Enter, creates one Run, and a later press another", async () => {
  const { url, api } = await gatewayFor(fakeAccount().routes);
  const { page, open, play, answer, setVariables, notices } = await openGraphiql(url, { key: KEY });
  const setClock = (now) => page.evaluate((now) => Object.assign(performance, { now: () => now }), now);
  await open("Create");
  await setVariables(INPUT);
  await setClock(0);
  await page.locator(".graphiql-execute-button").dblclick();
  await expect.poll(answer).toContain("made-0");

  // The API can answer between two clicks, and the gateway takes a request after an answer for a new one.
  await setClock(400);
  await play();
  await page.locator(".graphiql-query-editor").click();
  await page.keyboard.press("Control+Enter");
  await expect.poll(answer).toContain("made-0");
  await shown(notices).toBe("Created Run made-0");

  await setClock(10_000);
  await play();
  await shown(notices).toBe("Created Run made-0 | Created Run made-1");
  expect(api.callsTo("POST /runs")).toHaveLength(2);
});
