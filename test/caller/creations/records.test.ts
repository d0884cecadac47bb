/** Below HTTP, where a thousand creations would take seconds. */
import { cpSync } from "node:fs";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { Fault } from "../../../src/base/fault.ts";
import { Creations } from "../../../src/caller/creations/creations.ts";
import { RecordStore } from "../../../src/caller/creations/record-store.ts";
import { createPools } from "../../../src/limits/pools.ts";
import { HOUR, jumpAhead, MINUTE } from "../../support/clock.ts";
import { creationPaths, fresh, input, replayed } from "../../support/creating.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

/** One process's creations. Its `once` sends by calling `send`. */
function start(folder?, timeoutMs = 30_000) {
  const store = new RecordStore(createPools().creations, pino({ level: "silent" }), folder);
  onTestFinished(() => store.flush());
  const creations = new Creations({ store, apiAddress: "https://api.example/v1", timeoutMs });
  return (key, idempotencyKey, send = async () => `run of ${idempotencyKey}`) =>
    creations.once(
      key,
      { input, idempotencyKey, responseKey: "createRun", request: { onDelivered() {} } },
      send,
    );
}

test.each(["memory", "a folder, after a restart"])(
  "full of one key's records, %s refuses before sending, evicts nothing early, and leaves other keys alone",
  async (place) => {
    const folder = place === "memory" ? undefined : temporaryFolder();
    let once = start(folder);
    for (let batch = 0; batch < 1_000; batch += 50) {
      await Promise.all(Array.from({ length: 50 }, (_, index) => once("me", `${batch + index}`)));
    }
    if (folder) once = start(folder);
    await expect(once("me", "more", () => expect.unreachable())).rejects.toMatchObject({
      code: "LIMIT_EXCEEDED",
    });
    expect([await once("me", "0"), await once("you", "0")]).toMatchObject([
      replayed("run of 0"),
      fresh("run of 0"),
    ]);
    jumpAhead(24 * HOUR + MINUTE);
    expect(await once("me", "more")).toMatchObject(fresh("run of more"));
  },
);

test("of eight processes that race to replace a refused or expired record, one sends", async () => {
  const folder = temporaryFolder();
  const processes = Array.from({ length: 8 }, () => start(folder));
  for (let round = 0; round < 12; round++) {
    let sent = 0;
    const send = async () => {
      if (++sent <= round % 3) throw new Fault("RATE_LIMITED", "No.");
      return `run ${round}`;
    };
    const outcomes = await Promise.all(
      processes.map((once) => once("me", "same", send).catch(({ code }) => code)),
    );
    expect(sent).toBe((round % 3) + 1);
    expect(outcomes.filter(({ runId }) => runId === `run ${round}`)).toHaveLength(8 - (round % 3));
    expect(creationPaths(folder)).toHaveLength(2);
    jumpAhead(25 * HOUR);
  }
});

test("a copy whose clock is an hour behind waits no longer than the first one could take", async () => {
  const folder = temporaryFolder();
  await new Promise((onSent) => start(folder, 1)("me", "k", () => new Promise(() => onSent())));
  jumpAhead(-HOUR);
  await expect(start(folder)("me", "k")).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN" });
});

test("format 1 opens, as 0.3.0 wrote it", async () => {
  const folder = temporaryFolder();
  cpSync(new URL("format-1", import.meta.url), folder, { recursive: true });
  jumpAhead(Date.parse("2026-10-05T12:00:30Z") - Date.now());
  const once = start(folder);
  expect(await once("sair_format_1", "slice ◇")).toMatchObject(replayed("keyed"));
  expect(await once("sair_format_1", undefined)).toMatchObject(replayed("unkeyed"));
  await expect(once("sair_format_1", "doubt")).rejects.toMatchObject({
    code: "OUTCOME_UNKNOWN",
    message: "It said: busy",
    details: { upstreamStatus: 503 },
  });
});
