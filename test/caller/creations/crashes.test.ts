import { describe, expect, test } from "vitest";
import { clientOf } from "../../support/client.ts";
import { ROOT, runCommand } from "../../support/command.ts";
import { creationPaths, fresh, replayed, sendTo, takeCreations } from "../../support/creating.ts";
import { gatewayFor, KEY } from "../../support/gateway.ts";
import { hang, refuse } from "../../support/scripted-api.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const DOUBT = ["OUTCOME_UNKNOWN"];
const TIMEOUT_MS = 3_000;

/** The built command, which dies at `KILL_AT` if that is given, and a gateway that takes over its folder. */
async function doomed(KILL_AT?, ...replies) {
  const CACHE_DIR = temporaryFolder();
  const { api } = await gatewayFor();
  const settings = { SAIR_API_URL: api.url, CACHE_DIR, UPSTREAM_TIMEOUT_MS: `${TIMEOUT_MS}` };
  const preload = KILL_AT ? ["--import", `${ROOT}test/support/kill-at.mjs`] : [];
  const { child, ready, exited } = runCommand([], { ...settings, KILL_AT }, [
    process.execPath,
    ...preload,
    `${ROOT}dist/cli/main.js`,
  ]);
  async function restart() {
    await exited;
    expect(child.signalCode).toBe("SIGKILL");
    return gatewayFor({}, settings);
  }
  const first = clientOf((await ready()).url, KEY);
  return { first, child, restart, api, CACHE_DIR, ...takeCreations(api, ...replies) };
}

describe.each([
  ["with an idempotency key", { idempotencyKey: "k" }],
  ["without one", {}],
])("kill -9, %s", (_, changes) => {
  test.each([
    ["with the draft's folder made", "after mkdir 1", fresh("run1"), 1],
    ["with the draft written", "before rename 1", fresh("run1"), 1],
    ["with the record in place and nothing sent", "after rename 1", DOUBT, 0],
    ["after the API has answered", "before appendFile 2", DOUBT, 1],
    ["with the outcome written", "after appendFile 2", replayed("run1"), 1],
  ])("%s", async (_, step, expected, postCount) => {
    const { first, restart, posts } = await doomed(step);
    expect(await sendTo(first, changes)).toBe("left");
    expect([await sendTo(await restart(), changes), posts().length]).toEqual([expected, postCount]);
  });

  test("while the POST is in flight: the copy waits out its deadline, and only a key keeps the doubt", async () => {
    const { first, child, restart, posts } = await doomed(undefined, hang);
    const sentAt = Date.now();
    const lost = sendTo(first, changes);
    await expect.poll(posts).toHaveLength(1);
    child.kill("SIGKILL");
    const second = await restart();
    expect([await lost, await sendTo(second, changes), posts().length]).toEqual(["left", DOUBT, 1]);
    expect(Date.now()).toBeGreaterThan(sentAt + TIMEOUT_MS);
    expect(await sendTo(second, changes)).toEqual(changes.idempotencyKey ? DOUBT : fresh("run2"));
  });

  test("between a refusal and the deletion of its record", async () => {
    const { first, restart } = await doomed("after appendFile 2", refuse(422, "NO"));
    expect(await sendTo(first, changes)).toBe("left");
    expect(await sendTo(await restart(), changes)).toEqual(fresh("run2"));
  });

  test("after the answer was delivered", async () => {
    const { first, child, restart, CACHE_DIR } = await doomed();
    expect(await sendTo(first, changes)).toEqual(fresh("run1"));
    await expect.poll(() => creationPaths(CACHE_DIR)).toHaveLength(changes.idempotencyKey ? 2 : 0);
    child.kill("SIGKILL");
    expect(await sendTo(await restart(), changes)).toEqual(
      changes.idempotencyKey ? replayed("run1") : fresh("run2"),
    );
  });
});
