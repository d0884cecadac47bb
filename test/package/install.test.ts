import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, test } from "vitest";
import { ROOT } from "../support/command.ts";
import { expectToServe, installHost, newerNode } from "../support/host.ts";
import { linksIn } from "../support/links.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

test.each([
  ["a tarball", () => [inject("tarball")]],
  ["a tarball, on a newer Node", () => [inject("tarball"), newerNode()]],
  ["a git URL", () => [`git+${pathToFileURL(ROOT)}`]],
])("installed by itself from %s, the command works and the docs are whole", async (_, choose) => {
  const [source, node] = choose();
  const host = await installHost(temporaryFolder(), [source], node);
  await expectToServe(await host.serve("sair-graphql"));

  const schemaPath = createRequire(`${host.folder}/`).resolve("sair-graphql/schema.graphql");
  expect(readFileSync(schemaPath, "utf8")).toContain("type Run implements Node");
  const installed = dirname(schemaPath);
  const pages = ["README.md", ...readdirSync(`${installed}/docs`).map((name) => `docs/${name}`)];
  const targets = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => linksIn(join(installed, page)));
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});
