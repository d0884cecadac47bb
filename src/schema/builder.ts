import SchemaBuilder from "@pothos/core";
import type { FieldCost } from "../limits/field-cost.ts";
import type { Loaders } from "../loaders/loaders.ts";
import type { Context } from "./context.ts";

export const builder = new SchemaBuilder<{
  Context: Context;
  DefaultFieldNullability: false;
  Scalars: {
    ID: { Input: string; Output: string };
    /** A number is epoch milliseconds. */
    DateTime: { Input: number; Output: string | number };
    SafeInt: { Input: never; Output: number };
    JSON: { Input: never; Output: unknown };
  };
}>({ defaultFieldNullability: false });

builder.queryType({
  description: "Reads. Each field that calls the API is nullable, so one failure leaves its siblings whole.",
});
builder.mutationType({ description: "Changes. Send them as HTTP POST requests that accept JSON." });
builder.subscriptionType({
  description: "Live state, over Server-Sent Events, WebSocket or multipart HTTP.",
});

/** A field's `extensions`, which declare what selecting it costs. */
export function costs(cost: FieldCost<Loaders>): { cost: FieldCost } {
  return { cost };
}

/** Turns `{ VALUE: "description" }` into Pothos's enum values. */
export function describedValues<Name extends string>(descriptions: Record<Name, string>) {
  const entries = Object.entries<string>(descriptions).map(([value, description]) => [
    value,
    { value, description },
  ]);
  return Object.fromEntries(entries) as { [Value in Name]: { value: Value; description: string } };
}

/** Ends the description of a field whose route is missing from the API's reference. */
export const UNVERIFIED =
  "Follows public clients' use of the API, and has not been checked against the live API.";
