import { isUtf8 } from "node:buffer";
import { setImmediate as nextTurn } from "node:timers/promises";
import { useOnResolve } from "@envelop/on-resolve";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runResource } from "../../src/api/run.ts";
import { findMembers, holdsMoreValuesThan, isStringLiteral } from "../../src/base/json/bytes.ts";
import { useSplicing } from "../../src/cli/plugins/use-splicing.ts";
import { codesOf } from "../support/client.ts";
import {
  activeRun,
  asSelected,
  finishedRun,
  largeParams,
  RUN_FIELDS,
  SMALL_POLICY,
  snapshots,
  usage,
} from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { ok, raw } from "../support/scripted-api.ts";

const TRICKY = [
  '"',
  "\\",
  "\\\\",
  '\\"',
  '"solverCode":"',
  '","problems":[',
  "}",
  "]",
  "{",
  ",",
  "\n",
  "\0",
  "◇",
  "😀",
  "\ud800",
  "/",
  " ".repeat(40),
];
const trickyText = fc
  .array(fc.oneof(fc.constantFrom(...TRICKY), fc.string()))
  .map((pieces) => pieces.join(""));

/** JSON for `value`, with its key order, spacing, escapes and repeated keys all up to `random`. */
function writeAnyhow(value, random) {
  const space = () => ["", "", " ", "\r\n\t"][Math.floor(random() * 4)];
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const write = (inner) => space() + writeAnyhow(inner, random) + space();
  if (typeof value === "string" && random() < 0.2) {
    return `"${value
      .split("")
      .map((letter) => (random() < 0.3 ? escaped(letter) : JSON.stringify(letter).slice(1, -1)))
      .join("")}"`;
  }
  if (Array.isArray(value)) return `[${space()}${value.map(write)}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).sort(() => random() - 0.5);
  const overridden = entries
    .filter(() => random() < 0.05)
    .map(([key]) => [key, { params: { solverCode: "stale".repeat(900) } }]);
  return `{${space()}${[...overridden, ...entries].map(([key, inner]) => `${write(key)}:${write(inner)}`)}}`;
}

const randomness = fc.integer({ min: 1, max: 2 ** 31 - 2 }).map((seed) => {
  let state = seed;
  return () => {
    state = (state * 48_271) % (2 ** 31 - 1);
    return state / (2 ** 31 - 1);
  };
});

test("a Run equals JSON.parse's for any key order, spacing, escapes and chunk boundaries", async () => {
  const { query, api } = await gatewayFor({}, { CACHE_MAX_MB: "0" });
  const sizes = fc.constantFrom(0, 1, 60);
  await fc.assert(
    fc.asyncProperty(trickyText, sizes, sizes, randomness, async (text, solverSize, problemCount, random) => {
      const policyOf = (index) => ({
        ...SMALL_POLICY,
        allowedAxioms: index % 7 === 6 ? [text] : [],
        allowedDeclarationPrefixes: Array(index % 5 === 4 ? 17 : 16).fill(text),
      });
      const problems = snapshots(problemCount).map((problem, index) => ({
        ...problem,
        lhsText: text,
        proofPolicy: policyOf(index),
      }));
      const run = finishedRun("r", {
        params: { solverName: text, solverCode: `${"#".repeat(99)}${text}`.repeat(solverSize), problems },
      });
      const envelope = {
        ok: true,
        solverCode: "decoy",
        data: { ...run, extra: { params: { solverCode: text } } },
      };
      const body = Buffer.from(random() < 0.4 ? JSON.stringify(envelope) : writeAnyhow(envelope, random));
      expect(JSON.parse(body).data.params).toEqual(run.params);
      api.routes["/runs/r"] = async ({ response }) => {
        for (let at = 0, size = 0; at < body.length; at += size) {
          size = 1 + Math.floor(random() * (body.length / 3));
          response.write(body.subarray(at, at + size));
          await nextTurn();
        }
        response.end();
      };
      expect(await query(`{ run(id: "r") { ${RUN_FIELDS} } }`)).toEqual({ data: { run: asSelected(run) } });
    }),
    { seed: 5, numRuns: 200 },
  );
});

test("members are found, and values counted, as JSON.parse would", () => {
  const countOf = (value) =>
    typeof value === "object" && value
      ? Object.values(value).reduce((sum, inner) => sum + countOf(inner), 1)
      : 1;
  fc.assert(
    fc.property(
      fc.dictionary(trickyText, fc.oneof(fc.jsonValue(), trickyText)),
      randomness,
      (members, random) => {
        const json = Buffer.from(writeAnyhow({ before: members, at: members, after: 1 }, random));
        const found = [...findMembers(json, ["at"])].map(([key, { start, end }]) => [
          key,
          JSON.parse(json.subarray(start, end)),
        ]);
        expect(Object.fromEntries(found)).toEqual(JSON.parse(json).at);

        const spaced = Buffer.from(JSON.stringify([members, [], {}], null, 1).replace("[]", "[ ]"));
        const count = countOf(JSON.parse(spaced));
        expect([holdsMoreValuesThan(spaced, count - 1), holdsMoreValuesThan(spaced, count)]).toEqual([
          true,
          false,
        ]);
      },
    ),
    { seed: 6, numRuns: 500 },
  );
});

test("a string literal is valid exactly when JSON.parse takes it and it is UTF-8", () => {
  const byte = fc.oneof(fc.constantFrom(...Buffer.from('"\\\\un0aF/ !#[]\x1f\x7f◇')), fc.nat(255));
  const damage = fc.array(fc.tuple(fc.nat(), byte), { maxLength: 2 });
  fc.assert(
    fc.property(trickyText, damage, (text, changes) => {
      const json = Buffer.from(JSON.stringify(text));
      for (const [at, value] of changes) json[at % json.length] = value;
      let expected = isUtf8(json) && json[0] === 0x22 && json.at(-1) === 0x22;
      try {
        JSON.parse(json);
      } catch {
        expected = false;
      }
      expect(isStringLiteral(json)).toBe(expected);
    }),
    { seed: 9, numRuns: 10_000 },
  );
});

const LARGE = Buffer.from(JSON.stringify({ ok: true, data: finishedRun("r", { params: largeParams() }) }));
const damaged = (from, to) => Buffer.from(LARGE.toString("latin1").replace(from, to), "latin1");

test.each([
  ["a bad escape", damaged("LEMMAS", "\\x"), "solverCode"],
  ["a short Unicode escape", damaged("LEMMAS", "\\u12 "), "solverCode"],
  ["a raw newline", damaged("LEMMAS", "\n"), "solverCode"],
  ["a byte that is not UTF-8", damaged("LEMMAS", "\xff"), "solverCode"],
  ["a reshaped problem", damaged('"position":50', '"position":"50"'), "problems { position }"],
  ["a broken problem list", damaged('"position":50', '"position" 50'), "problems { position }"],
])("%s fails when first selected, and the Run is not archived", async (_, body, field) => {
  const { query, api } = await gatewayFor({ "/runs/r": raw(200, body), "/usage": ok(usage()) });
  const answer = await query(`{ run(id: "r") { params { ${field} } } }`);
  expect([answer.data, codesOf(answer)]).toEqual([{ run: null }, ["UPSTREAM_INVALID_RESPONSE"]]);
  await query('{ run(id: "r") { id } }');
  expect(api.called()).toEqual(["/runs/r", "/runs/r"]);
});

test("a large Run that is cut off anywhere is an error, even when only its status is selected", async () => {
  const { query, api } = await gatewayFor();
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: LARGE.length }), async (missing) => {
      api.routes["/runs/r"] = raw(200, LARGE.subarray(0, -missing));
      expect(codesOf(await query('{ run(id: "r") { status } }'))).toEqual(["UPSTREAM_INVALID_RESPONSE"]);
    }),
    { seed: 8, numRuns: 60 },
  );
});

test("each alias gets its own Run's solver", async () => {
  const solverOf = (id) => `${id} ◇ "\n`.repeat(1_000);
  const { query } = await gatewayFor({
    "*": (call) => ok(finishedRun(call.id, { params: { solverCode: solverOf(call.id) } }))(call),
  });
  const ids = [..."abcdefghijkl"];
  const { data } = await query(
    "query ($ids: [ID!]!) { runsByIds(ids: $ids) { params { x: solverCode y: solverCode } } }",
    { ids },
  );
  expect(data.runsByIds).toEqual(ids.map((id) => ({ params: { x: solverOf(id), y: solverOf(id) } })));
});

test("resolvers that a plugin holds up still get a Run's parts, from one call", async () => {
  const run = activeRun("r", { params: largeParams() });
  const slowResolvers = useOnResolve(async () => {
    await nextTurn();
    await nextTurn();
  });
  const plugins = [slowResolvers, useSplicing()];
  const { query, api } = await gatewayFor({ "/runs/r": ok(run) }, {}, undefined, { plugins });
  const answer = await query(`{ a: run(id: "r") { status } b: run(id: "r") { ${RUN_FIELDS} } }`);
  expect(answer).toEqual({ data: { a: { status: "RUNNING" }, b: asSelected(run) } });
  expect(api.called()).toEqual(["/runs/r"]);
});

test("a part that is asked for after its bytes were freed is an error, and never an empty value", async () => {
  const { parts } = runResource("r").decode(LARGE, 0);
  expect(parts.problems).toHaveLength(100);
  await nextTurn();
  for (const part of ["solver", "problems", "problemIds"])
    expect(() => parts[part]).toThrow("after the turn");
});
