import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { runOf } from "../support/account.ts";
import { shown } from "../support/browser.ts";
import { dashboardOver, SOLVER } from "../support/dashboard.ts";
import { hang, refuse } from "../support/scripted-api.ts";

const AWKWARD = Buffer.from("\ufeffprint('◇')\r\n\tpass \r\n\r");

async function opened(usage = {}) {
  const dashboard = await dashboardOver([runOf("earlier")], { usage });
  await shown(dashboard.rows).toContain("earlier");
  return dashboard;
}

const WAYS = {
  chosen: (page) => page.getByLabel("Solver file").setInputFiles({ ...SOLVER, buffer: AWKWARD }),
  async dropped(page) {
    const dataTransfer = await page.evaluateHandle(
      (bytes) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], "solver.py"));
        return transfer;
      },
      [...AWKWARD],
    );
    await page.getByText("drop it here").dispatchEvent("drop", { dataTransfer });
  },
};

test.each(Object.keys(WAYS))("a %s file with CRLF and a BOM is sent byte for byte", async (way) => {
  const { page, open, details, button, rows, api, problems } = await opened();
  await open("New Run");
  await WAYS[way](page);
  await shown(details).toContain(`${AWKWARD.length} bytes · SHA-256 ${hash("sha256", AWKWARD)}`);
  await button("Create Run").click();
  await shown(details.getByRole("heading")).toBe("made-1");
  await shown(rows.first()).toMatch(/^made-1 Running/);
  expect(api.callsTo("POST /runs").map(({ body }) => JSON.parse(body))).toEqual([
    {
      solverName: "solver",
      solverCode: AWKWARD.toString(),
      allowedModels: ["model-a"],
      problemIds: ["p0", "p1", "p2", "p3", "p4"],
    },
  ]);
  expect(problems).toEqual([]);
});

test("a file that can't be a solver is refused, and the one before it is not sent in its place", async () => {
  const { page, fillForm, details, button } = await opened();
  for (const [buffer, reason] of [
    [Buffer.from("\ufeffpass", "utf16le"), "could not be read as UTF-8"],
    [Buffer.alloc(0), "is empty"],
    [Buffer.alloc(500_001, "a"), "has 500,001 bytes, and a solver may have 500,000"],
  ]) {
    await fillForm();
    await page.getByLabel("Solver file").setInputFiles({ ...SOLVER, buffer });
    await shown(details.getByRole("alert")).toContain(`solver.py ${reason}`);
    expect(await button("Create Run").isDisabled()).toBe(true);
  }
});

test("the form says what would fit, in true numbers", async () => {
  const { page, open, details, button, account } = await opened({ credits: { available: 0.3 } });
  const [count, fit] = [page.getByLabel("How many"), details.getByRole("status")];
  await open("New Run");
  await page.getByLabel("Solver file").setInputFiles(SOLVER);
  await shown(fit).toMatch(/0\.5 credits, and 0\.3 .* Up to 3 problems would fit now/);
  expect(await button("Create Run").isDisabled()).toBe(true);
  await button("Take 3").click();
  await shown(fit).toContain("This Run of 3 problems will hold 0.3 credits");

  account.usage = {};
  for (const [typed, reason] of [
    ["500", "You asked for 500 problems, and this list has 200."],
    ["0", "A Run needs a whole number of problems, and at least one."],
    ["150", "This Run has 150 problems, and one Run may have 100."],
  ]) {
    await count.fill(typed);
    await shown(fit).toBe(`${reason} Up to 100 problems would fit now. Take 100`);
    expect(await button("Create Run").isDisabled()).toBe(true);
  }
});

test("a blocked account is told why, in words", async () => {
  const blockers = [{ code: "PLAYGROUND_READ_ONLY", retryAt: null }];
  const { open, details } = await opened({ availability: { canCreateRun: false, blockers } });
  await open("New Run");
  await shown(details.getByRole("status")).toMatch(/read.*No Run would fit now/i);
  await shown(details).not.toMatch(/[A-Z]_[A-Z]/);
});

test("the draft survives a look at a Run, and so does a refusal that arrives meanwhile", async () => {
  const { page, open, fillForm, details, button, creation, account, api } = await opened();
  const name = "<img src=x onerror=alert(1)>";
  const draft = () =>
    Promise.all(["Solver name", "How many"].map((label) => page.getByLabel(label).inputValue()));
  account.routes["POST /runs"] = hang;
  await fillForm();
  await page.getByLabel("Solver name").fill(name);
  await page.getByLabel("How many").fill("7");
  await open("earlier");
  await shown(details.getByRole("heading")).toBe("earlier");
  await page.goBack();
  expect(await draft()).toEqual([name, "7"]);

  await button("Create Run").click();
  await open("earlier");
  await shown(creation).toBe("Creating your Run…");
  await expect.poll(() => api.callsTo("POST /runs")).toHaveLength(1);
  refuse(422, "BAD_NAME", `Not ${name}.`)(api.callsTo("POST /runs")[0]);
  await shown(creation).toMatch(/^The Run was not created\./);
  await open("Back to the form");
  await shown(creation).toContain(`Not ${name}.`);
  await shown(details).toContain("solver.py");
  expect([await draft(), await page.locator("img").count()]).toEqual([[name, "7"], 0]);
});

test("the name follows the file until one is typed", async () => {
  const { page, open } = await opened();
  const name = page.getByLabel("Solver name");
  async function nameAfter(file) {
    await page.getByLabel("Solver file").setInputFiles({ ...SOLVER, name: file });
    await page.getByText(file).waitFor();
    return name.inputValue();
  }
  await open("New Run");
  expect([await nameAfter("gamma.py"), await nameAfter("alpha.py")]).toEqual(["gamma", "alpha"]);
  await name.fill("my own");
  expect(await nameAfter("beta.py")).toBe("my own");
  await name.clear();
  expect(await nameAfter("delta.py")).toBe("delta");
});

test("Tab goes from the count to Create Run, ready or not, and Enter sends only when it is ready", async () => {
  const { page, fillForm, details, api } = await opened();
  await fillForm();
  for (const typed of ["0", "7"]) {
    await page.getByLabel("How many").fill(typed);
    await page.keyboard.press("Tab");
    if (typed === "0") await page.keyboard.press("Tab");
    await shown(page.locator(":focus")).toBe("Create Run");
    await page.keyboard.press("Enter");
  }
  await shown(details.getByRole("heading")).toBe("made-1");
  expect(api.callsTo("POST /runs").map(({ body }) => JSON.parse(body).problemIds.length)).toEqual([7]);
});
