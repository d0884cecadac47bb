import { describe, expect, test } from "vitest";
import { runOf } from "../../support/account.ts";
import { codesOf } from "../../support/client.ts";
import { HOUR, jumpAhead, MINUTE, quiet } from "../../support/clock.ts";
import { hang, inTurn, raw, refuse } from "../../support/scripted-api.ts";
import { filesIn } from "../../support/temporary-folder.ts";
import { archiveOf, COUNT, COVERAGE, campaign } from "./archived.ts";

const IDS = "query ($runs: Int) { solvers(runs: $runs) { hasOlderRuns solvers { runs { id } } } }";
const countIn = ({ data }) => data.solvers.runCount;
const idsIn = ({ data }) => data.solvers.solvers.flatMap(({ runs }) => runs.map(({ id }) => id));
const CREATE = `mutation ($id: ID!) {
  createRun(input: { solverName: "", solverCode: "pass", allowedModels: [], problemIds: [$id] }) { runId } }`;

async function filled(count) {
  const archive = await archiveOf(campaign(count));
  await archive.ask(COVERAGE);
  return archive;
}

describe("the list", () => {
  test("finds all of 60 new Runs, although their second page failed once", async () => {
    const { account, api, query, ask } = await filled(30);
    account.runs.unshift(...campaign(60, "new"));
    api.routes["/runs"] = inTurn(account.reply, refuse(500, "OOPS"), account.reply);
    expect(codesOf(await query(COUNT))).toEqual(["UPSTREAM_UNAVAILABLE"]);
    expect(countIn(await ask(COUNT))).toBe(90);
  });

  test("finds a Run that it once lacked, just behind the end of the first page", async () => {
    const { account, ask } = await archiveOf(campaign(30));
    account.unlisted.add("r1");
    await ask(COUNT);
    account.unlisted.clear();
    account.runs.unshift(...campaign(24, "new"));
    expect(countIn(await ask(COUNT))).toBe(54);
  });

  test.each([
    ["goes on from its last page", (reply) => reply, 4],
    [
      "is walked from the top when its cursor is refused",
      (reply) => inTurn(reply, refuse(400, "EXPIRED"), reply),
      7,
    ],
  ])("that is incomplete %s", async (_, replyWith, pages) => {
    const { account, api, ask, restart, readTwice } = await archiveOf(campaign(140));
    await ask("{ solvers(runs: 90) { runCount } }");
    await restart();
    api.routes["/runs"] = replyWith(account.reply);
    const answer = await ask(COUNT);
    expect([countIn(answer), answer.calls.filter((route) => route === "/runs").length]).toEqual([140, pages]);
    expect(readTwice()).toEqual([]);
  });
});

describe("a removed Run", () => {
  test("leaves at once from the first page, and from further down at a sync", async () => {
    const { account, ask, sync, restart } = await filled(60);
    account.runs.splice(40, 1);
    account.runs.splice(3, 1);
    const first = await ask(COUNT);
    expect([countIn(first), first.calls]).toEqual([59, ["/runs", "/runs/r3"]]);
    await sync();
    await restart();
    expect(await ask(COUNT)).toMatchObject({ data: { solvers: { runCount: 58 } }, calls: ["/runs"] });
  });

  test("leaves from further down when a question needs its results", async () => {
    const { account, ask } = await archiveOf(campaign(40));
    await ask(COUNT);
    account.runs.splice(35, 1);
    expect((await ask("{ results { totalCount } }")).data.results.totalCount).toBe(390);
    expect(countIn(await ask(COUNT))).toBe(39);
  });

  test("is not mistaken for one that a lagging list omits", async () => {
    const { account, ask } = await filled(6);
    const before = idsIn(await ask(IDS));
    account.unlisted.add("r0").add("r3");
    expect(idsIn(await ask(IDS))).toEqual(before);
  });

  test("is not mistaken for a competition that is unavailable, from the start or in mid-scan", async () => {
    const { account, api, query, ask, restart } = await filled(30);
    api.routes["*"] = refuse(404, "NOT_FOUND");
    expect(codesOf(await query(COUNT))).toEqual(["NOT_FOUND"]);
    expect((await query('{ run(id: "r28") { params { solverCode } } }')).data.run).toBeNull();
    account.runs.unshift(...campaign(30, "new"));
    api.routes["/runs"] = account.reply;
    expect(codesOf(await query(COUNT))).toEqual(["NOT_FOUND"]);
    api.routes["*"] = account.reply;
    await restart();
    const answer = await ask(COUNT);
    expect([countIn(answer), answer.calls.filter((route) => route.startsWith("/runs/r"))]).toEqual([60, []]);
  });
});

describe("a Run that was created here", () => {
  const PENDING = '{ solvers(runs: null) { solvers { coverage(setId: "hard2") { pending } } } }';
  async function creating(count, older = []) {
    const archive = await archiveOf(older);
    const ids = [];
    for (let index = 0; index < count; index++)
      ids.push((await archive.ask(CREATE, { id: `p${index}` })).data.createRun.runId);
    return { ...archive, ids };
  }

  test.each([
    ["one of two", 2, (ids) => ids.slice(0, 1)],
    ["all of 26", 26, (ids) => ids],
  ])("is pending while the list lacks %s, even minutes later", async (_, count, hidden) => {
    const { account, ask, ids } = await creating(count);
    for (const id of hidden(ids)) account.unlisted.add(id);
    for (const _ of [1, 2]) {
      expect((await ask(PENDING)).data.solvers.solvers[0].coverage.pending).toHaveLength(count);
      jumpAhead(5 * MINUTE);
    }
  });

  test("is left out once it has been deleted elsewhere", async () => {
    const { account, ask } = await creating(1, [runOf("old")]);
    account.runs.shift();
    expect(idsIn(await ask(IDS))).toEqual(["old"]);
  });

  test("keeps its place by date when it is pushed off a short first page", async () => {
    const { account, ask, ids } = await creating(1);
    account.runs.unshift(
      ...["c", "b", "a"].map((id) => runOf(id, "+", { createdAt: "2026-10-06T00:00:00Z" })),
    );
    account.pageSize = 2;
    expect(idsIn(await ask(IDS, { runs: 1 }))).toEqual(["c"]);
    expect(idsIn(await ask(IDS))).toEqual(["c", "b", "a", ...ids]);
  });
});

test.each(["/runs/r2", "/runs/r1/results"])(
  "the error for %s names the Run, and a `since` that works",
  async (route) => {
    const { api, query, ask } = await archiveOf(campaign(6));
    api.routes[route] = refuse(500, "OOPS");
    const { message } = (await query(COVERAGE)).errors[0];
    const runId = route.split("/")[2];
    expect(message).toContain(`"${runId}"`);
    const answer = await ask(COVERAGE.replace("runs: null", /since: "[^"]+"/.exec(message)[0]));
    expect(countIn(answer)).toBe(Number(runId.slice(1)));
  },
);

describe("one Run's results", () => {
  const ACCEPTED = "{ runs { nodes { summary { accepted } results { nodes { accepted } } } } }";
  const acceptedIn = ({ data }) => data.runs.nodes[0].results.nodes.map(({ accepted }) => accepted);

  test("that were read before it settled are not read again, even after a restart", async () => {
    const { account, ask, restart } = await archiveOf([runOf("r", "+-", { credits: { charged: null } })]);
    await ask(ACCEPTED);
    account.replace(runOf("r", "+-"));
    await restart();
    expect((await ask(ACCEPTED)).calls).toEqual(["/runs", "/runs/r"]);
    await restart();
    expect((await ask(ACCEPTED)).calls).toEqual(["/runs"]);
  });

  test("are replaced with it when a final Run has changed, also after a restart", async () => {
    const { account, ask, restart } = await archiveOf([runOf("r", "!!")]);
    await ask(ACCEPTED);
    account.replace(runOf("r", "+-"));
    jumpAhead(2 * HOUR);
    const { data } = await ask('{ run(id: "r") { results { nodes { accepted } } } }');
    expect(data.run.results.nodes).toEqual([{ accepted: true }, { accepted: false }]);
    await restart();
    const answer = await ask(ACCEPTED);
    expect([answer.data.runs.nodes[0].summary, acceptedIn(answer), answer.calls]).toEqual([
      { accepted: 1 },
      [true, false],
      ["/runs"],
    ]);
  });

  test.each([
    ["a day later", undefined, 25 * HOUR],
    [
      "at the next question, if it has only just finished",
      () => new Date(Date.now() - MINUTE).toISOString(),
      0,
    ],
  ])(
    "that still hold a placeholder accept nothing wrongly, and are read again %s",
    async (_, finishedAt, waitMs) => {
      const whole = runOf("r", "+-+", finishedAt ? { finishedAt: finishedAt() } : {});
      const lagging = { ...whole, results: whole.results.with(2, { problemId: "p2", verdict: null }) };
      const { account, ask, restart } = await archiveOf([lagging]);
      expect(acceptedIn(await ask(ACCEPTED))).toEqual([true, false, null]);
      account.replace(whole);
      await restart();
      if (waitMs) expect((await ask(ACCEPTED)).calls).toEqual(["/runs"]);
      jumpAhead(waitMs);
      expect(acceptedIn(await ask(ACCEPTED))).toEqual([true, false, true]);
      expect((await ask(ACCEPTED)).calls).toEqual(["/runs"]);
    },
  );
});

describe("a 401", () => {
  test("from a proxy fails the field, and deletes nothing", async () => {
    const { api, account, query, ask, restart } = await filled(4);
    api.routes["*"] = raw(401, "<html>Sign in</html>");
    expect((await query(COUNT)).data).toEqual({ solvers: null });
    api.routes["*"] = account.reply;
    await restart();
    expect((await ask(COUNT)).calls).toEqual(["/runs"]);
  });

  test("from the API leaves nothing of the archive, although another read was in flight", async () => {
    const { api, account, query, folder, restart } = await filled(4);
    account.runs.unshift(runOf("late"));
    Object.assign(api.routes, { "/runs/late": hang, "/usage": refuse(401, "REVOKED") });
    const late = query('{ run(id: "late") { results { totalCount } } }');
    await expect.poll(() => api.callsTo("/runs/late")).toHaveLength(1);
    expect(codesOf(await query("{ usage { id } }"))).toEqual(["UNAUTHENTICATED"]);
    account.reply(api.callsTo("/runs/late")[0]);
    await late;
    await quiet(api);
    await restart();
    expect(filesIn(folder)).toEqual([]);
  });
});

test("a problem set is served twice to a key that may not read usage", async () => {
  const { api, ask } = await archiveOf([]);
  api.routes["/usage"] = refuse(403, "NO_SCOPE");
  for (const _ of [1, 2])
    expect((await ask('{ problems(setId: "hard2") { totalCount } }')).data.problems.totalCount).toBe(200);
});
