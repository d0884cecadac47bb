import { builder } from "./builder.ts";

// All three are output only, and zod has checked the values by the time they get here.
const unchanged = <Value>(value: Value) => value;

builder.scalarType("DateTime", {
  description: "An ISO 8601 time in UTC, exactly as the API wrote it, with up to six fraction digits.",
  serialize: unchanged,
});

builder.scalarType("SafeInt", {
  description: "A whole number up to 2^53 - 1, sent as a JSON number. For counts that can outgrow `Int`.",
  serialize: unchanged,
});

builder.scalarType("JSON", { description: "Any JSON value, as the API sent it.", serialize: unchanged });
