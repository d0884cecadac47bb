import { badInput } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";

const HEADER = "The Idempotency-Key header";
/** The IETF draft writes the header's value in double quotes. Stripe's clients send it bare. */
const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;

/** A creation's idempotency key, from its input or from the request's header. */
export function idempotencyKeyOf(
  field: string | null | undefined,
  header: string | null | undefined,
  creationsInRequest: number,
): string | undefined {
  const fromField = field == null ? undefined : checked(field, "`idempotencyKey`");
  if (header == null) return fromField;
  if (creationsInRequest > 1) {
    throw badInput(
      `${HEADER} stands for one creation, and this request has ${creationsInRequest}. ` +
        "Remove it, and give each creation its own `idempotencyKey`.",
    );
  }
  const fromHeader = checked(QUOTED.exec(header)?.[1]?.replace(/\\(.)/g, "$1") ?? header, HEADER);
  if (fromField !== undefined && fromField !== fromHeader) {
    throw badInput(`${HEADER} and \`idempotencyKey\` differ. Send one of them, or the same in both.`);
  }
  return fromHeader;
}

function checked(typed: string, what: string): string {
  const key = typed.length > LIMITS.idempotencyKeyLength ? "" : typed.trim();
  if (key === "") throw badInput(`${what} must be 1 to ${LIMITS.idempotencyKeyLength} characters.`);
  return key;
}
