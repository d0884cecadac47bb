import fc from "fast-check";
import { getNamedType, isLeafType } from "graphql";
import { compileQuery } from "graphql-jit";
import { expect, test, vi } from "vitest";
import { schema } from "../../src/schema/schema.ts";
import { codesOf } from "../support/client.ts";
import {
  activeRun,
  finishedRun,
  largeParams,
  SMALL_POLICY,
  snapshots,
  solverParams,
  usage,
} from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok, page, refuse } from "../support/scripted-api.ts";

vi.mock("graphql-jit", { spy: true });
vi.stubEnv("PLAIN_LIBRARY", undefined);

const ROUTES = {
  "/usage": ok(usage()),
  "/runs": page([{ runId: "done" }, { runId: "broken" }, { runId: "active" }], "next"),
  "/runs/done": ok(
    finishedRun("done", {
      params: { ...solverParams('"◇"\n'.repeat(900)), problems: snapshots(2, SMALL_POLICY) },
    }),
  ),
  "/runs/done/results": page([
    { problemId: snapshots(1)[0].problemId, verdict: true },
    { problemId: "other" },
  ]),
  "/runs/active": ok(activeRun("active")),
  "/runs/broken": refuse(500, "OOPS"),
  "/problem-sets/hard1": page([{ id: "p", rank: 1 }]),
};

const ARGUMENTS = {
  run: ['(id: "done")', "(id: $id)", '(id: "gone")'],
  node: ["(id: $id)"],
  runsByIds: ['(ids: ["broken", $id, "gone", "done"])'],
  runs: ["", "(first: $count)"],
  problems: ['(setId: "hard1")'],
  solvers: ["", "(runs: $count)", '(runs: 1, since: "2026-10-05")'],
  solver: ['(solverId: "none")'],
  coverage: ['(setId: "hard1")'],
  comparedWith: ["(runId: $id)"],
  "Solver.comparedWith": ["(solverId: $id)"],
  preflight: ["(problemCount: $count)", "(problemCount: 3, solverBytes: $count)"],
};
const DIRECTIVES = [
  "",
  "",
  "",
  "@include(if: $yes)",
  "@skip(if: $yes)",
  "@include(if: $no) @skip(if: $yes)",
  "@skip(if: false)",
];
const VARIABLES = { id: "ID!", count: "Int = 2", yes: "Boolean = true", no: "Boolean!" };

/** A valid query, built from a seeded source of choices. */
function generateQuery(pick) {
  const fragments = [];
  let aliases = 0;
  function selectionsOf(type, depth) {
    const selections = Array.from({ length: pick([1, 2, 3]) }, () => selectionOf(type, depth));
    return `{ ${selections.join(" ")} }`;
  }
  function selectionOf(type, depth) {
    const kind = pick(
      depth > 6 ? ["field"] : ["field", "field", "field", "field", "inline", "spread", "typename"],
    );
    const inner = type.name === "Node" ? schema.getType("Run") : type;
    if (kind === "typename") return `__typename ${pick(DIRECTIVES)}`;
    if (kind === "inline") return `... on ${inner} ${pick(DIRECTIVES)} ${selectionsOf(inner, depth + 1)}`;
    if (kind === "spread") {
      const body = selectionsOf(inner, depth + 1);
      const name = `F${fragments.length}`;
      fragments.push(`fragment ${name} on ${inner} ${body}`);
      return `...${name} ${pick(DIRECTIVES)} ${pick(["", `...${name} ${pick(DIRECTIVES)}`])}`;
    }
    const field = pick(Object.values(type.getFields()));
    const args =
      field.args.length > 0 ? pick(ARGUMENTS[`${type}.${field.name}`] ?? ARGUMENTS[field.name] ?? [""]) : "";
    const alias = args || pick([true, false, false]) ? `a${aliases++}:` : "";
    const fieldType = getNamedType(field.type);
    return `${alias} ${field.name}${args} ${pick(DIRECTIVES)} ${isLeafType(fieldType) ? "" : selectionsOf(fieldType, depth + 1)}`;
  }
  const body = `${selectionsOf(schema.getQueryType(), 0)} ${fragments.join(" ")}`;
  const used = Object.entries(VARIABLES).filter(([name]) => body.includes(`$${name}`));
  return `query ${used.length > 0 ? `(${used.map(([name, type]) => `$${name}: ${type}`)})` : ""} ${body}`;
}

/** Errors from calls that ran side by side come in any order. */
function comparable({ data, errors = [] }) {
  return {
    data,
    errors: errors.map(({ path, message, extensions }) => JSON.stringify([path, message, extensions])).sort(),
  };
}

test("compiled and plain execution agree on the answers and the API calls of generated queries", async () => {
  const { as, query, api } = await gatewayFor(ROUTES);
  const variables = fc.record({
    id: fc.constantFrom("done", "active", "broken", ".."),
    count: fc.constantFrom(undefined, 0, 5, null),
    yes: fc.constantFrom(undefined, true, false, false, null),
    no: fc.boolean(),
  });
  let repeat = 0;
  await fc.assert(
    fc.asyncProperty(fc.gen(), variables, async (generate, values) => {
      const text = `${generateQuery((options) => options[generate(fc.nat, options.length - 1)])} # ${repeat++}`;
      // Each with a new key, so that neither finds anything in the archive.
      const run = async (key) => ({
        answer: await as(key).query(text, values),
        calls: api.calls.flatMap((call) => (call.key === key ? call.target : [])).sort(),
      });
      const plain = await run(`sair_plain_${repeat}`);
      expect(codesOf(plain.answer)).not.toContain("GRAPHQL_VALIDATION_FAILED");
      for (let warming = 0; warming < 2; warming++) await query(text, { id: "done", no: true });
      const compiled = await run(`sair_compiled_${repeat}`);
      expect(comparable(compiled.answer)).toEqual(comparable(plain.answer));
      expect(compiled.calls, text).toEqual(plain.calls);
    }),
    { seed: 7, numRuns: 200, endOnFailure: true },
  );
  expect(compileQuery.mock.results.filter(({ value }) => value.query).length).toBeGreaterThan(150);
});

test("the library, which neither compiles nor splices, gives the same bytes", async () => {
  const fields = "id status params { solverCode problems { proofPolicy { allowedDeclarationPrefixes } } }";
  const routes = { "/runs/r": ok(finishedRun("r", { params: largeParams() })) };
  const answersOf = async ({ post, subscribe }) => {
    const answers = [];
    for (let repeat = 0; repeat < 5; repeat++) {
      answers.push(await (await post(JSON.stringify({ query: `{ run(id: "r") { ${fields} } }` }))).text());
      answers.push(await subscribe(`subscription { runUpdated(id: "r") { ${fields} } }`).ended);
      await vi.dynamicImportSettled();
    }
    return answers;
  };
  compileQuery.mockClear();
  const plain = await answersOf(await gatewayFor(routes, {}, {}, {}));
  expect([plain[0].length > largeParams().solverCode.length, compileQuery.mock.calls.length]).toEqual([
    true,
    0,
  ]);
  expect(await answersOf(await gatewayFor(routes))).toEqual(plain);
  expect(compileQuery).toHaveBeenCalledTimes(2);
});

test("a fragment that a variable leaves out costs no call, plain or compiled", async () => {
  const { query, api } = await gatewayFor(ROUTES);
  const text = `query ($f: Boolean!) { runs { edges { node { id } ...Row @include(if: $f) } } }
    fragment Row on RunEdge { node { status results { totalCount } } }`;
  for (let repeat = 0; repeat < 10; repeat++)
    expect((await query(text, { f: false })).errors).toBeUndefined();
  expect(api.called()).toEqual(Array(10).fill("/runs"));
  expect((await query(text, { f: true })).data.runs.edges[0].node.status).toBe("DONE");
});

test.each(["__proto__", "constructor", "toString", "then", "length"])(
  "an alias named %s survives compilation",
  async (alias) => {
    const { post } = await gatewayFor(ROUTES);
    const body = JSON.stringify({ query: `{ ${alias}: usage { ${alias}: id credits { ${alias}: rate } } }` });
    for (let repeat = 0; repeat < 4; repeat++) {
      expect(await (await post(body)).text()).toBe(
        `{"data":{"${alias}":{"${alias}":"usage","credits":{"${alias}":0.001}}}}`,
      );
    }
  },
);

test("after fifty runs of one operation, its document's other operation gets its own data", async () => {
  const { post } = await gatewayFor(ROUTES);
  const query = 'query A { usage { id } } query B { run(id: "active") { id } }';
  const run = async (operationName) => (await post(JSON.stringify({ query, operationName }))).json();
  for (let repeat = 0; repeat < 50; repeat++)
    expect(await run("A")).toEqual({ data: { usage: { id: "usage" } } });
  expect(await run("B")).toEqual({ data: { run: { id: "active" } } });
});

test("only repeated operations of at most 500 selections are compiled", async () => {
  const { query } = await gatewayFor(ROUTES);
  compileQuery.mockClear();
  const wide = `{ usage { ${Array.from({ length: 500 }, (_, index) => `a${index}: id`)} } }`;
  for (const text of ["{ once: usage { id } }", wide, wide, wide, wide])
    expect((await query(text)).errors).toBeUndefined();
  expect(compileQuery).not.toHaveBeenCalled();
});
