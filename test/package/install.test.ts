import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { ASSETS_PATH } from "../../src/gateway/graphiql/assets.ts";
import { clientOf } from "../support/client.ts";
import { ROOT, runCommand } from "../support/command.ts";
import { linksIn } from "../support/links.ts";

const npm = async (cwd, ...args) =>
  (await promisify(execFile)("npm", args, { cwd })).stdout.trim().split("\n").at(-1);

const { devDependencies } = JSON.parse(readFileSync(`${ROOT}package.json`, "utf8"));
const TOOLS = [
  "typescript",
  "@types/node",
  "express",
  "@types/express",
  "@envelop/opentelemetry",
  "@opentelemetry/sdk-trace-base",
];

const OWN_SERVER = `
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createGateway } from "sair-graphql";
import { startDemo } from "sair-graphql/demo";
import { withCreditsLeft } from "./own-field.js";

const demo = await startDemo();
const gateway = createGateway({
  settings: { SAIR_API_URL: demo.apiUrl },
  schema: withCreditsLeft,
  plugins: [{ onResponse: ({ response }) => response.headers.set("x-mine", "yes") }],
});
// @ts-expect-error The package's types are real ones.
gateway.nothing;
const server = createServer(gateway).on("upgrade", gateway.upgrade).listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ url: \`http://127.0.0.1:\${(server.address() as AddressInfo).port}/graphql\` }));
});`;

test.each([
  ["a tarball", async (folder) => `${folder}/${await npm(ROOT, "pack", "--pack-destination", folder)}`],
  ["a git URL", () => `git+${pathToFileURL(ROOT)}`],
])("installed from %s, the command, the library and the docs all work", async (_, sourceIn) => {
  const folder = mkdtempSync(`${tmpdir()}/install-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/package.json`, '{ "type": "module" }');
  await npm(
    folder,
    "install",
    await sourceIn(folder),
    ...TOOLS.map((name) => `${name}@${devDependencies[name]}`),
  );

  const { url } = await runCommand(["--demo"], {}, [`${folder}/node_modules/.bin/sair-graphql`]).ready();
  expect(await clientOf(url, "demo").query('{ run(id: "demo_done") { status } }')).toEqual({
    data: { run: { status: "DONE" } },
  });
  expect(await (await fetch(new URL(`${ASSETS_PATH}graphiql.css`, url))).text()).toContain(
    ".graphiql-container",
  );
  const schemaPath = createRequire(`${folder}/`).resolve("sair-graphql/schema.graphql");
  expect(readFileSync(schemaPath, "utf8")).toContain("type Run implements Node");

  cpSync(`${ROOT}examples/library`, `${folder}/src`, { recursive: true });
  writeFileSync(`${folder}/src/main.ts`, OWN_SERVER);
  const compilerOptions = { strict: true, module: "nodenext", types: ["node"], skipLibCheck: true };
  writeFileSync(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions, include: ["src"] }));
  const tsc = runCommand(["-p", folder], {}, [`${folder}/node_modules/.bin/tsc`]);
  expect(await tsc.exited).toMatchObject({ code: 0, stdout: "" });
  const own = await runCommand([], {}, [process.execPath, `${folder}/src/main.js`]).ready();
  expect((await clientOf(own.url, "demo").query("{ creditsLeft }")).data.creditsLeft).toMatch(/ of 50$/);

  const installed = dirname(schemaPath);
  const pages = ["README.md", ...readdirSync(`${installed}/docs`).map((name) => `docs/${name}`)];
  const targets = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => linksIn(join(installed, page)));
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});
