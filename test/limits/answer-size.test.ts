import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assertAnswerFits } from "../../src/limits/answer-size.ts";
import { LIMITS, MIB } from "../../src/limits/limits.ts";
import { fakeAccount, runOf } from "../support/account.ts";
import { codesOf } from "../support/client.ts";
import { activeRun, largeParams, solverParams, usage } from "../support/fixtures.ts";
import { gatewayFor } from "../support/gateway.ts";
import { hang, ok, raw } from "../support/scripted-api.ts";

const aliases = (count, field) => Array.from({ length: count }, (_, n) => `a${n}: ${field}`).join(" ");

describe.each([
  ["the command", undefined],
  ["the library", {}],
])("in %s, an answer that is far larger than its estimate", (_, options) => {
  test("is refused: one Run 110 times, with 75 aliases of a long errorSnippet", async () => {
    const entry = runOf("r", "!".repeat(100));
    for (const result of entry.results) result.errorSnippet = "x".repeat(500);
    const { query } = await gatewayFor(fakeAccount([entry]).routes, {}, {}, options);
    const ask = (times) =>
      query(
        `query ($ids: [ID!]!) { runsByIds(ids: $ids) { results(first: 100) { edges { node { ${aliases(75, "errorSnippet")} } } } } }`,
        {
          ids: Array(times).fill("r"),
        },
      );
    const { data, errors } = await ask(110);
    expect([data, errors]).toMatchObject([
      undefined,
      [{ message: expect.stringContaining("32 MB"), extensions: { code: "LIMIT_EXCEEDED" } }],
    ]);
    expect((await ask(2)).data.runsByIds[1].results.edges[99].node.a74).toHaveLength(500);
  });

  test("is refused when escapes make it so, as a query and as an event", async () => {
    const run = activeRun("r", { params: solverParams("\u0001".repeat(400_000)) });
    const { query, subscribe } = await gatewayFor({ "/runs/r": ok(run) }, {}, {}, options);
    const solvers = `(id: "r") { params { ${aliases(20, "solverCode")} } }`;
    expect(codesOf(await query(`{ run${solvers} }`))).toEqual(["LIMIT_EXCEEDED"]);
    expect((await subscribe(`subscription { runUpdated${solvers} }`).ended).map(codesOf)).toEqual([
      ["LIMIT_EXCEEDED"],
    ]);
  });
});

test("the measured size of strings, lists and objects is that of their JSON", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.string({ unit: "binary" }),
      fc.constantFrom(null, true, new Date(0)),
      fc.array(tie("value"), { minLength: 1 }),
      fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), tie("value"), { minKeys: 1 }),
    ),
  }));
  fc.assert(
    fc.property(value, (field) => {
      const free = LIMITS.encodedAnswerBytes - Buffer.byteLength(JSON.stringify({ field }));
      expect(() => assertAnswerFits({ data: { field } }, free)).not.toThrow();
      expect(() => assertAnswerFits({ data: { field } }, free + 1)).toThrow("32 MB");
    }),
    { seed: 20, numRuns: 300 },
  );
});

test("an API answer of 15 MiB arrives, and meanwhile holds up no other key's large answer", async () => {
  const body = Buffer.from(JSON.stringify({ data: usage() }).padEnd(15 * MIB));
  const run = Buffer.from(
    JSON.stringify({ data: activeRun("r", { params: largeParams() }) }).padEnd(2 * MIB),
  );
  const { query, as, api } = await gatewayFor({
    "/usage": hang,
    "/runs/r": raw(200, run, { "content-length": run.length }),
  });
  const answer = query("{ usage { id } }");
  await expect.poll(() => api.calls).toHaveLength(1);
  const { response } = api.calls[0];
  // More than the kernel buffers, so this ends only once the gateway reads.
  await new Promise((resolve) =>
    response.writeHead(200, { "content-length": body.length }).write(body.subarray(0, -1), resolve),
  );
  expect(await as("sair_other").query('{ run(id: "r") { status } }')).toEqual({
    data: { run: { status: "RUNNING" } },
  });
  response.end(body.subarray(-1));
  expect(await answer).toEqual({ data: { usage: { id: "usage" } } });
});
