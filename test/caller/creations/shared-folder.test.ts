import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RecordAddress } from "../../../src/caller/creations/record.ts";
import { HOUR, jumpAhead, MINUTE } from "../../support/clock.ts";
import { creationPaths, fresh, replayed, sendTo, takeCreations } from "../../support/creating.ts";
import { activeRun, usage } from "../../support/fixtures.ts";
import { gatewayFor, KEY } from "../../support/gateway.ts";
import { drop, hang, inTurn, ok, refuse } from "../../support/scripted-api.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const keyed = { idempotencyKey: "slice one" };
const EITHER = [
  ["with an idempotency key", keyed],
  ["without one", {}],
];

/** Two gateways on one folder, in front of one API. `another` starts one more, as after a restart. */
async function replicas(...replies) {
  const CACHE_DIR = temporaryFolder();
  const one = await gatewayFor({}, { CACHE_DIR });
  const { api } = one;
  const another = (settings?, bounds?) =>
    gatewayFor({}, { SAIR_API_URL: api.url, CACHE_DIR, ...settings }, bounds);
  const paths = () => creationPaths(CACHE_DIR);
  const files = () => paths().filter((path) => /\.[\da-f]{32}$/.test(path));
  const reads = vi.spyOn(RecordAddress.prototype, "decode");
  onTestFinished(() => reads.mockRestore());
  /** Resolves once a copy has read a record twice more, which only one that is waiting does. */
  const copyWaits = () => {
    reads.mockClear();
    return expect.poll(() => reads.mock.calls.length).toBeGreaterThan(1);
  };
  return {
    one,
    two: await another(),
    another,
    api,
    CACHE_DIR,
    paths,
    files,
    copyWaits,
    ...takeCreations(api, ...replies),
  };
}

/** A creation whose client leaves, and which then succeeds. */
async function loseAnswer({ one, api }) {
  api.routes["/usage"] = hang;
  const lost = sendTo(
    one,
    {},
    "mutation ($input: CreateRunInput!) { createRun(input: $input) { usage { id } } }",
  );
  await expect.poll(() => api.callsTo("/usage")).toHaveLength(1);
  lost.leave();
  await expect.poll(() => api.callsTo("/usage")[0].wasAborted).toBe(true);
}

describe("copies at two replicas", () => {
  test("that arrive at once make one Run, 30 times in a row", async () => {
    const { one, two, posts } = await replicas();
    for (let round = 1; round <= 30; round++) {
      const answers = await Promise.all(
        [one, two, one, two].map((to) => sendTo(to, { idempotencyKey: `${round}` })),
      );
      expect(answers.map(({ runId }) => runId)).toEqual(Array(4).fill(`run${round}`));
      expect(answers.filter(({ isReplay }) => !isReplay)).toHaveLength(1);
    }
    expect(posts()).toHaveLength(30);
  });

  test.each(EITHER)("%s, the second waits for the first one's Run", async (_, changes) => {
    const { one, two, posts, created, copyWaits } = await replicas(hang);
    const first = sendTo(one, changes);
    await expect.poll(posts).toHaveLength(1);
    const copy = sendTo(two, changes);
    await copyWaits();
    created(posts()[0]);
    expect([await first, await copy, posts().length]).toEqual([fresh("run1"), replayed("run1"), 1]);
  });

  test.each([
    ["the same doubt", drop, ["OUTCOME_UNKNOWN"], ["OUTCOME_UNKNOWN"], 1],
    ["a new try after a refusal", refuse(422, "NO"), ["BAD_USER_INPUT"], fresh("run2"), 2],
  ])("one that waits gets %s", async (_, reply, ...expected) => {
    const { one, two, posts, copyWaits } = await replicas(hang);
    const first = sendTo(one, keyed);
    await expect.poll(posts).toHaveLength(1);
    const copy = sendTo(two, keyed);
    await copyWaits();
    reply(posts()[0]);
    expect([await first, await copy, posts().length]).toEqual(expected);
  });

  test("another input is refused without waiting, and another SAIR key has its own Run", async () => {
    const { one, two, posts, created } = await replicas(hang);
    const first = sendTo(one, keyed);
    await expect.poll(posts).toHaveLength(1);
    expect(await sendTo(two, { ...keyed, problemIds: ["p3"] })).toEqual(["BAD_USER_INPUT"]);
    expect(await sendTo(two.as("sair_other"), keyed)).toEqual(fresh("run2"));
    created(posts()[0]);
    expect(await first).toEqual(fresh("run1"));
  });

  test("an answer that one delivers ends the window at the other too", async () => {
    const both = await replicas();
    await loseAnswer(both);
    expect(await sendTo(both.two)).toEqual(replayed("run1"));
    await expect.poll(both.paths).toEqual([]);
    expect(await sendTo(both.one)).toEqual(fresh("run2"));
  });

  test.each([
    [50_000, replayed("run1")],
    [61_000, fresh("run2")],
  ])("%i ms after an answer was lost, the other gives %j", async (wait, expected) => {
    const both = await replicas();
    await loseAnswer(both);
    jumpAhead(wait);
    expect(await sendTo(both.two)).toEqual(expected);
  });

  test("a slow copy of a request with two creations makes neither again, and a rerun makes both", async () => {
    const { one, two, api, posts, created, copyWaits } = await replicas(hang);
    api.routes["/usage"] = hang;
    const text = (first) =>
      `mutation ($input: CreateRunInput!) { a: createRun(input: $input) { ${first} } b: createRun(input: $input) { runId } }`;
    const quick = sendTo(one, {}, text("runId"));
    await expect.poll(posts).toHaveLength(1);
    const slow = sendTo(two, {}, text("usage { id }"));
    await copyWaits();
    created(posts()[0]);
    expect((await quick).b.runId).toBe("run2");
    await expect.poll(() => api.callsTo("/usage")).toHaveLength(1);
    ok(usage())(api.callsTo("/usage")[0]);
    expect([(await slow).b.runId, posts().length]).toEqual(["run2", 2]);
    expect(await sendTo(two, {}, text("runId"))).toEqual({ a: { runId: "run3" }, b: { runId: "run4" } });
  });

  test("the first one's deadline moves while it waits for a busy gateway", async () => {
    const { two, another, api, posts, created, copyWaits, files } = await replicas(hang);
    const busy = await another({}, { callsInFlight: 1 });
    api.routes["/usage"] = hang;
    busy.query("{ usage { id } }");
    await expect.poll(() => api.calls).toHaveLength(1);
    const first = sendTo(busy, keyed);
    await expect.poll(files).toHaveLength(1);
    jumpAhead(25_000);
    ok(usage())(api.calls[0]);
    await expect.poll(posts).toHaveLength(1);
    jumpAhead(10_000);
    const copy = sendTo(two, keyed);
    await copyWaits();
    created(posts()[0]);
    expect([await first, await copy]).toEqual([fresh("run1"), replayed("run1")]);
  });

  test.each([
    [10_000, "RUNNING"],
    [2 * MINUTE, undefined],
  ])("a Run that is replayed after %i ms is waited for only if it is new", async (wait, status) => {
    const { one, two, api } = await replicas();
    await sendTo(one, keyed);
    jumpAhead(wait);
    await sendTo(two, keyed);
    api.routes["/runs/run1"] = inTurn(refuse(404, "NOT_FOUND"), ok(activeRun("run1")));
    const { events } = two.subscribe('subscription { runUpdated(id: "run1") { status } }');
    await expect.poll(() => events).toHaveLength(1);
    expect(events[0].data?.runUpdated?.status).toBe(status);
  });
});

describe("the records", () => {
  test("last 24 hours across restarts, and are then deleted without their key", async () => {
    const { one, another, paths } = await replicas();
    await sendTo(one, keyed);
    jumpAhead(24 * HOUR - MINUTE);
    expect(await sendTo(await another(), keyed)).toEqual(replayed("run1"));
    jumpAhead(2 * MINUTE);
    await (await another()).gateway.stop();
    expect(paths()).toEqual([]);
    expect(await sendTo(one, keyed)).toEqual(fresh("run2"));
  });

  test("that a running gateway found at its start go when they expire, at any key's next creation", async () => {
    const { one, another, files } = await replicas();
    await sendTo(one, keyed);
    const stranger = (await another()).as("sair_other");
    await sendTo(stranger);
    jumpAhead(25 * HOUR);
    await sendTo(stranger);
    await expect.poll(files).toEqual([]);
  });

  test("show nothing of the key, the input or the Run, and only their owner can read them", async () => {
    const { one, paths, files } = await replicas();
    await sendTo(one, { ...keyed, solverCode: "secret solver".repeat(30_000) });
    const text = readFileSync(files()[0], "latin1");
    const bytes = text.split(/\s/).map((word) => Buffer.from(word, "base64"));
    for (const secret of [KEY, "secret", "slice one", "run1", "created"]) {
      expect([paths(), ...bytes].join()).not.toContain(secret);
    }
    expect(text.length).toBeLessThan(1_500);
    expect(paths().map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  });

  test("are not left by made-up keys, refusals or delivered answers", async () => {
    const { one, paths, CACHE_DIR } = await replicas(refuse(401, "NO"), refuse(401, "NO"), refuse(422, "NO"));
    for (const changes of [keyed, {}])
      expect(await sendTo(one.as("made-up"), changes)).toEqual(["UNAUTHENTICATED"]);
    expect([await sendTo(one, keyed), await sendTo(one)]).toEqual([["BAD_USER_INPUT"], fresh("run4")]);
    await one.gateway.stop();
    expect([readdirSync(CACHE_DIR), paths()]).toEqual([["creations"], []]);
  });

  test("outlast the key's archive", async () => {
    const { one, api, another } = await replicas();
    await sendTo(one, keyed);
    api.routes["/usage"] = refuse(401, "REVOKED");
    await one.query("{ usage { id } }");
    await one.gateway.stop();
    expect(await sendTo(await another(), keyed)).toEqual(replayed("run1"));
  });

  test("with a line that is cut short give the last whole one, and with none a doubt", async () => {
    const { one, two, files, posts } = await replicas();
    await sendTo(one, keyed);
    const [file] = files();
    appendFileSync(file, `${Date.now() + HOUR} AQID`);
    expect(await sendTo(two, keyed)).toEqual(replayed("run1"));
    for (const damaged of ["", "\0\0\0\0", `${Date.now() + HOUR} AgID\n`]) {
      writeFileSync(file, damaged);
      expect(await sendTo(two, keyed)).toEqual(["OUTCOME_UNKNOWN"]);
    }
    expect(posts()).toHaveLength(1);
  });

  test("are not blocked by a stray file in their place", async () => {
    const { one, two, paths } = await replicas();
    await sendTo(one, keyed);
    writeFileSync(`${paths()[0]}/.DS_Store`, "");
    jumpAhead(25 * HOUR);
    expect(await sendTo(two, keyed)).toEqual(fresh("run2"));
  });

  test.each([
    ["is deleted", () => {}, 0],
    ["can no longer be used", (path) => writeFileSync(path, ""), 1],
  ])("are still known to their own process when the folder %s", async (_, replace, warnings) => {
    const { one, CACHE_DIR } = await replicas();
    await sendTo(one, keyed);
    rmSync(CACHE_DIR, { recursive: true });
    replace(CACHE_DIR);
    const answers = [];
    for (const idempotencyKey of [keyed.idempotencyKey, "next", "next", null, null]) {
      answers.push(await sendTo(one, { idempotencyKey }));
    }
    expect(answers).toEqual([
      replayed("run1"),
      fresh("run2"),
      replayed("run2"),
      fresh("run3"),
      fresh("run4"),
    ]);
    expect(one.logs.filter(({ msg }) => msg.includes("pay twice"))).toHaveLength(warnings);
  });
});
