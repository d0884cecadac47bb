import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { examples } from "../src/gateway/graphiql/examples.ts";
import { SETTING_NAMES } from "../src/gateway/settings.ts";
import { KIB, LIMITS, MIB } from "../src/limits/limits.ts";
import { codesOf } from "./support/client.ts";
import { ROOT } from "./support/command.ts";
import { demoGateway, gatewayFor } from "./support/gateway.ts";
import { linksIn } from "./support/links.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8").replaceAll("\r\n", "\n");
const PAGES = [
  "README.md",
  ...readdirSync(`${ROOT}docs`)
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("every GraphQL example in the docs and in GraphiQL runs against the demo", async () => {
  const { query, subscribe, demo } = await demoGateway();
  const inDocs = PAGES.flatMap((page) =>
    [...read(page).matchAll(/```graphql\n(.*?)```/gs)].map(([, text]) => ({ query: text })),
  );
  expect(inDocs.length).toBeGreaterThan(5);
  for (const { query: text, variables = "{}" } of [...inDocs, ...examples(demo)]) {
    const stream = /^subscription/m.test(text) && subscribe(text, JSON.parse(variables));
    if (stream) await expect.poll(() => stream.events.length).toBeGreaterThan(0);
    const { data, errors } = stream ? stream.events[0] : await query(text, JSON.parse(variables));
    expect(errors, text).toBeUndefined();
    expect(Object.values(data).flat(), text).not.toContain(null);
  }
});

test("outside the demo, GraphiQL's creation can't spend credits as it stands", async () => {
  const { query, api } = await gatewayFor();
  const creation = examples(undefined).find((example) => example.query.includes("createRun"));
  expect(codesOf(await query(creation.query, JSON.parse(creation.variables)))).toEqual(["BAD_USER_INPUT"]);
  expect(api.calls).toEqual([]);
});

test("the library's page shows each tested example as it is", () => {
  const files = readdirSync(`${ROOT}examples/library`, { recursive: true }).filter((name) =>
    /\.[jt]s$/.test(name),
  );
  expect(files.length).toBeGreaterThan(5);
  for (const file of files) expect(read("docs/library.md"), file).toContain(read(`examples/library/${file}`));
});

test("the page of limits has each limit in the code, and no other", () => {
  const UNITS = { "": 1, KiB: KIB, MiB: MIB, MB: 1e6, s: 1_000 };
  const rows = read("docs/limits.md").matchAll(/^\|[^|]+\| ([\d,]+) ?(\w*) \|.*`(\w+)` \|$/gm);
  const documented = [...rows].map(([, amount, unit, name]) => [
    name,
    amount.replaceAll(",", "") * UNITS[unit],
  ]);
  expect(documented.sort()).toEqual(Object.entries(LIMITS).sort());
});

test("every setting is documented", () => {
  expect(SETTING_NAMES.filter((name) => !read("docs/settings.md").includes(`| \`${name}\` |`))).toEqual([]);
});

test.each(PAGES)("the links in %s lead to files", (page) => {
  expect(linksIn(join(ROOT, page)).filter((target) => !existsSync(target))).toEqual([]);
});
