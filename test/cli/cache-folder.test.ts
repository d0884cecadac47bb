import { readdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { cachePath } from "../../src/cli/cache-folder.ts";
import { readConfig } from "../../src/gateway/settings.ts";
import { fakeAccount, runOf } from "../support/account.ts";
import { clientOf } from "../support/client.ts";
import { runCommand } from "../support/command.ts";
import { scriptedApi } from "../support/scripted-api.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const HISTORY = "{ runs { edges { node { status results { totalCount } } } } }";

/** Starts the command, reads the history and stops it. */
async function visit(settings, args = [], key = "sair_key") {
  const command = runCommand(args, settings);
  const logs = [];
  createInterface(command.child.stdout).on("line", (line) => logs.push(JSON.parse(line)));
  await expect.poll(() => logs.at(-1)?.url).toBeDefined();
  const atStart = [...logs];
  expect((await clientOf(atStart.at(-1).url, key).query(HISTORY)).errors).toBeUndefined();
  command.child.kill("SIGTERM");
  await command.exited;
  return { atStart, home: command.home };
}

const apiWithOneRun = () => scriptedApi(fakeAccount([runOf("done", "+-")]).routes);

function unwritableFolder() {
  const file = join(temporaryFolder(), "file");
  writeFileSync(file, "");
  return file;
}

test.each([
  ["linux", {}, `${homedir()}/.cache/sair-graphql`],
  ["linux", { XDG_CACHE_HOME: "relative" }, `${homedir()}/.cache/sair-graphql`],
  ["darwin", {}, `${homedir()}/Library/Caches/sair-graphql`],
  ["darwin", { XDG_CACHE_HOME: "/xdg/" }, "/xdg/sair-graphql"],
  ["win32", { LOCALAPPDATA: "/local" }, "/local/sair-graphql/Cache"],
])("on %s with %j, the default folder follows the convention", (platform, environment, expected) => {
  expect(cachePath(environment, platform)).toBe(join(expected));
});

test("by default the start-up line names the folder, and a restart reads no Run again", async () => {
  const api = await apiWithOneRun();
  const settings = { SAIR_API_URL: api.url, XDG_CACHE_HOME: temporaryFolder(), CACHE_DIR: " " };
  const cacheDir = join(settings.XDG_CACHE_HOME, "sair-graphql");
  expect((await visit(settings)).atStart).toMatchObject([
    { cacheDir, msg: expect.stringContaining(cacheDir) },
  ]);
  await visit(settings);
  expect(api.callsTo("/runs/done")).toHaveLength(1);
});

test("CACHE_DIR=off, the demo and check write nothing", async () => {
  const off = await visit({ SAIR_API_URL: (await apiWithOneRun()).url, CACHE_DIR: " Off\r" });
  expect(off.atStart[0].msg).toContain("cache folder: off");
  const demo = await visit({}, ["--demo"], "demo");
  const check = runCommand(["check"], { SAIR_API_KEY: "sair_key" });
  await check.exited;
  expect([off, demo, check].flatMap(({ home }) => readdirSync(home))).toEqual([]);
});

test("the library has no default folder", () => {
  for (const settings of [{}, { CACHE_DIR: "OFF" }]) expect(readConfig(settings).CACHE_DIR).toBeUndefined();
});

test("a default folder that can't be written costs one warning", async () => {
  const { atStart } = await visit({
    SAIR_API_URL: (await apiWithOneRun()).url,
    XDG_CACHE_HOME: unwritableFolder(),
  });
  expect(atStart).toMatchObject([
    { level: "warn", msg: expect.stringContaining("CACHE_DIR") },
    { msg: expect.stringContaining("cache folder: off") },
  ]);
});

test("a CACHE_DIR that can't be written stops the start", async () => {
  const { code, stderr } = await runCommand([], { CACHE_DIR: unwritableFolder() }).exited;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^sair-graphql: CACHE_DIR must be .*\n$/)]);
});
