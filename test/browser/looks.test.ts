import { describe, expect, test } from "vitest";
import { fakeAccount, runOf, runsOf } from "../support/account.ts";
import { DESKTOP, openPage, PHONE, shown } from "../support/browser.ts";
import { openDashboard } from "../support/dashboard.ts";
import { usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { flawsOf } from "../support/page-audit.ts";
import { drop, hang, inTurn, ok, rateLimit, refuse } from "../support/scripted-api.ts";
import { tcpRelay } from "../support/tcp-relay.ts";

/** `look` waits for a text, and then checks the page as it stands. */
async function tour(url, viewport) {
  const dashboard = await openDashboard(url, { key: "", viewport });
  const { page } = dashboard;
  return {
    ...dashboard,
    openRun: (id) => page.evaluate((hash) => location.assign(hash), `#run=${id}`),
    async look(name, text) {
      await shown(page.locator("body")).toMatch(text);
      expect.soft(await flawsOf(dashboard, name)).toEqual([]);
    },
  };
}

test("the check finds faint text and a page that is too wide", async () => {
  const opened = await openPage();
  await opened.page.setContent(`<p style="color: #767676">Just enough</p><p style="color: #777">Too faint</p>
    <p style="width: 2000px; background: oklch(0 0 0 / 80%); color: #333">Dark on dark</p>`);
  expect([...new Set(await flawsOf(opened, "check"))].join()).toMatch(
    /^check: 4.48[^,]*Too faint.*Dark on dark.*too wide$/,
  );
});

describe.each([DESKTOP, PHONE])(
  "at $width px, light and dark, text is legible and nothing overflows",
  (viewport) => {
    test("in every view", async () => {
      const account = fakeAccount([
        runOf("newest", "++-+....", { solver: "v3" }),
        runOf("better", "+++-+!++-+".repeat(4), { solver: "v2" }),
        runOf("unclear", "?¿!?", { solver: "other" }),
        runOf("first", "-++++!-+-+".repeat(9), { solver: "v1" }),
      ]);
      account.routes["/usage"] = (call) => ok(usage(account.usage), rateLimit(312, 3600))(call);
      const { url } = await gatewayFor(account.routes, { POLL_INTERVAL_MS: "60000" });
      const { page, look, open, openRun, button, useKey, problems } = await tour(url, viewport);
      await look("no-key", /Enter your SAIR key/);
      await useKey("sair_key");
      await look("history", /API calls left.*Credits.*accepted/);
      await openRun("unclear");
      await look("unknown", /Unknown 3/);
      await openRun("better");
      await look("run", /Failures 12/);
      await button("Failures 12").click();
      await look("failures", /Rejected/);
      await page.getByLabel("Compare with").selectOption("first");
      await look("comparison", /Fixed \d/);
      await open("New Run");
      await look("form", /will hold/);
      await open("Problems");
      await look("problems", /Unsolved/);
      await button(/^p1$/).click();
      await look("problem", /4 attempts/);
      await button("Close").click();
      await open("Solvers");
      await look("solvers", /attempts/);
      await page.getByRole("combobox").last().selectOption({ index: 1 });
      await look("solver-comparison", /Fixed/);
      await button("Run the failures").first().click();
      await look("form-failures", /has already run/);
      await open("Solvers");
      await button("Run the untried").first().click();
      await look("form-untried", /will hold.*cancelled/);

      account.usage = { credits: { available: 0, reserved: 0, consumed: 50 } };
      await button("Refresh").click();
      await look("no-credits", /No Run would fit/);
      account.runs.length = 0;
      await useKey("sair_new_key");
      await look("empty", /No Runs yet/);
      account.usage = {
        availability: { canCreateRun: false, blockers: [{ code: "PLAYGROUND_READ_ONLY", retryAt: null }] },
      };
      await useKey("sair_read_only_key");
      await look("read-only", /no new Runs/);
      await useKey("sair key");
      await look("bad-key", /not a key/);
      for (const route in account.routes)
        account.routes[route] = refuse(429, "SPENT", "", rateLimit(0, 3600));
      await useKey("sair_spent_key");
      await look("rate-limited", /Nothing could be read/);
      expect(problems).toEqual([]);
    });

    test("with a long history and many solvers", async () => {
      const marks = (index) => "++-+!++-+++".slice(index % 7).repeat(6);
      const account = fakeAccount(
        Array.from({ length: 60 }, (_, index) =>
          runOf(`run-${index}`, marks(index), {
            solver: `v${index % 20}`,
            params: { solverName: `rewrite-search v${index % 20}` },
          }),
        ),
      );
      account.routes["/runs/run-59/results"] = hang;
      const { url } = await gatewayFor(account.routes, { POLL_INTERVAL_MS: "60000" });
      const { look, open, button, useKey, fillForm } = await tour(url, viewport);
      await useKey("sair_key");
      await fillForm();
      await look("form-cost", /can't tell yet/);
      await open("Problems");
      await look("cost", /API calls\./);
      await button("Read my history").click();
      await look("sync", /[1-9]\d* of 60 Runs read/);
      await button("Stop").click();
      delete account.routes["/runs/run-59/results"];
      await useKey("sair_other_key");
      await open("Problems");
      await button("Read my history").click();
      await look("many-solvers", /Unsolved/);
    });

    test("when things go wrong", async () => {
      const account = fakeAccount([runOf("long-".repeat(20), "+-!."), ...runsOf(3)]);
      account.routes["/runs/run-0"] = refuse(500, "OOPS");
      account.routes["POST /runs"] = inTurn(refuse(422, "BAD", "That model is not offered."), drop);
      const relay = await tcpRelay((await gatewayFor(account.routes, { POLL_INTERVAL_MS: "60000" })).url);
      const { look, open, button, useKey, fillForm } = await tour(relay.url, viewport);
      await useKey("sair_key");
      await look("unread", /run-0 could not be read/);
      await fillForm();
      await button("Create Run").click();
      await look("refused", /was not created/);
      await button("Create Run").click();
      await look("doubt", /may exist.*will hold.*cancelled/);
      await open("Runs");
      relay.close();
      await look("stale", /Not updated since/);
    });
  },
);
