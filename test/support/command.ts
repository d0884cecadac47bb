import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { temporaryFolder } from "./temporary-folder.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A loopback port on which nothing listens. */
export const NOWHERE = "http://127.0.0.1:1";

/**
 * Runs the built command, or another copy of it. `ready` resolves to its first log line.
 * Each start has a new home folder, so its default cache folder is empty and is never the user's own.
 */
export function runCommand(
  args = [],
  settings = {},
  command = [process.execPath, `${ROOT}dist/cli/main.js`],
) {
  const home = temporaryFolder();
  const homes = { HOME: home, USERPROFILE: home, LOCALAPPDATA: home };
  const env = { PATH: process.env.PATH, PORT: "0", SAIR_API_URL: NOWHERE, ...settings, ...homes };
  const child = spawn(command[0], [...command.slice(1), ...args], { env });
  onTestFinished(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (text) => {
      output[name] += text;
    });
  }
  const firstLine = once(createInterface(child.stdout), "line");
  return {
    child,
    home,
    output,
    ready: async () => JSON.parse((await firstLine)[0]),
    exited: once(child, "close").then(([code]) => ({ code, ...output })),
  };
}
