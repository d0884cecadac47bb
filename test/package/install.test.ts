import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { ASSETS_PATH } from "../../src/gateway/graphiql/assets.ts";
import { clientOf } from "../support/client.ts";
import { ROOT, runCommand } from "../support/command.ts";

const npm = async (cwd, ...args) =>
  (await promisify(execFile)("npm", args, { cwd })).stdout.trim().split("\n").at(-1);

test.each([
  ["a tarball", async (folder) => `${folder}/${await npm(ROOT, "pack", "--pack-destination", folder)}`],
  ["a git URL", () => `git+${pathToFileURL(ROOT)}`],
])("installed from %s, the command serves the demo and the schema is exported", async (_, sourceIn) => {
  const folder = mkdtempSync(`${tmpdir()}/install-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/package.json`, "{}");
  await npm(folder, "install", await sourceIn(folder));

  const { url } = await runCommand(["--demo"], {}, [`${folder}/node_modules/.bin/sair-graphql`]).ready();
  expect(await clientOf(url, "demo").query('{ run(id: "demo_done") { status } }')).toEqual({
    data: { run: { status: "DONE" } },
  });
  expect(await (await fetch(new URL(`${ASSETS_PATH}graphiql.css`, url))).text()).toContain(
    ".graphiql-container",
  );
  const schemaPath = createRequire(`${folder}/`).resolve("sair-graphql/schema.graphql");
  expect(readFileSync(schemaPath, "utf8")).toContain("type Run implements Node");
});
