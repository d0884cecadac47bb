import { GraphQLError } from "graphql";
import { parseTypedTime } from "../base/typed-time.ts";
import { builder } from "./builder.ts";

// zod has checked the values by the time they get here.
const unchanged = <Value>(value: Value) => value;

builder.scalarType("DateTime", {
  description:
    "An ISO 8601 time in UTC, with up to six fraction digits. A time from the API is exactly as it wrote it. " +
    "As input, a date or a time such as `2026-10-05` or `2026-10-05 14:30`, in UTC unless it has an offset.",
  serialize: (time) => (typeof time === "number" ? new Date(time).toISOString() : time),
  parseValue(typed) {
    const time = typeof typed === "string" ? parseTypedTime(typed) : undefined;
    if (time !== undefined) return time;
    throw new GraphQLError(
      'Write a real date or time with the year first: "2026-10-05" or "2026-10-05 14:30".',
    );
  },
});

builder.scalarType("SafeInt", {
  description: "A whole number up to 2^53 - 1, sent as a JSON number. For counts that can outgrow `Int`.",
  serialize: unchanged,
});

builder.scalarType("JSON", { description: "Any JSON value, as the API sent it.", serialize: unchanged });
