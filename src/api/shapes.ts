import { z } from "zod";
import { Fault } from "../base/fault.ts";

export const timestamp = z.iso.datetime({ offset: true });

/** The API adds enum values without notice, so one that we don't know must not fail its whole answer. */
export function knownOrUnknown<const Value extends string>(values: readonly Value[]) {
  return (text: string): Value | "UNKNOWN" => {
    const wanted = text.trim().toUpperCase();
    return values.find((value) => value === wanted) ?? "UNKNOWN";
  };
}

const RUN_THE_CHECK =
  " If this keeps happening, the API may have changed: run `sair-graphql check`, and report what it prints.";

export function invalidResponse(problem: string): Fault {
  return new Fault("UPSTREAM_INVALID_RESPONSE", `The API's answer ${problem}.${RUN_THE_CHECK}`);
}

/** The message of an `invalidResponse`, for a reader who is running the check already. */
export function problemIn({ message }: Fault): string {
  return message.replace(RUN_THE_CHECK, "");
}

/** The parser's own message would quote the body. */
export function readingJson<Value>(read: () => Value): Value {
  try {
    return read();
  } catch {
    throw invalidResponse("is not valid JSON");
  }
}

/** Makes a validator whose failures name the field, below `parent`, and never quote its value. */
export function validator<Shape extends z.ZodType>(shape: Shape, parent: readonly string[] = []) {
  const compiled = z.compile(shape);
  return (value: unknown): z.output<Shape> => {
    const result = compiled.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    const field = z.core.toDotPath([...parent, ...(issue?.path ?? [])]) || "its top level";
    throw invalidResponse(`has an unexpected shape at ${field} (${issue?.message})`);
  };
}

/** Makes the decoder of a successful answer that carries `shape` as its `data`. */
export function dataDecoder<Data>(shape: z.ZodType<Data>): (body: Buffer) => Data {
  const validate = validator(z.object({ ok: z.literal(true).optional(), data: shape }));
  return (body) => validate(readingJson(() => JSON.parse(body.toString()))).data;
}
