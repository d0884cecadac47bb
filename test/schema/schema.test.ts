import { readFileSync } from "node:fs";
import { buildClientSchema, getIntrospectionQuery, printSchema } from "graphql";
import { expect, test } from "vitest";
import { schema } from "../../src/schema/schema.ts";
import { gatewayFor } from "../support/gateway.ts";

const committed = readFileSync(new URL("../../schema.graphql", import.meta.url), "utf8").replaceAll(
  "\r\n",
  "\n",
);

test("schema.graphql is current (run `npm run schema` if not)", () => {
  expect(committed).toBe(`${printSchema(schema)}\n`);
});

test("every type, field, argument and enum value is described", () => {
  const types = Object.values(schema.getTypeMap()).filter(({ name }) => !name.startsWith("__"));
  const members = types.flatMap((type) => [
    type,
    ...Object.values(type.getFields?.() ?? {}),
    ...(type.getValues?.() ?? []),
  ]);
  const everything = members.flatMap((member) => [member, ...(member.args ?? [])]);
  expect(everything.length).toBeGreaterThan(200);
  expect(everything.filter(({ description }) => !description).map(({ name }) => name)).toEqual([]);
});

test("fields on routes outside the API's reference say so", () => {
  const fields = ["Query.runs", "Query.problems", "Run.results", "Mutation.createRun"].map((path) =>
    path.split("."),
  );
  for (const [type, field] of fields) {
    expect(schema.getType(type).getFields()[field].description).toContain(
      "not been checked against the live API",
    );
  }
});

test("introspection needs no key and no API call, plain or compiled", async () => {
  const { as, api } = await gatewayFor();
  for (let repeat = 0; repeat < 4; repeat++) {
    const { data } = await as(undefined).query(
      getIntrospectionQuery({ specifiedByUrl: true, schemaDescription: true }),
    );
    expect(`${printSchema(buildClientSchema(data))}\n`).toBe(committed);
  }
  expect(api.calls).toEqual([]);
});
