import { type DocumentNode, type GraphQLSchema, specifiedRules, validate } from "graphql";
import type { Plugin } from "graphql-yoga";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import { failure } from "../errors.ts";

const TOO_REPETITIVE =
  `Validating a document may take ${LIMITS.fieldComparisons} comparisons of fields and ` +
  `${LIMITS.fragmentRevisits} repeat visits to fragments. Select each field once.`;

/**
 * Remembers which documents have passed which rules. Yoga's own cache also holds errors, which take far more
 * memory than a document. And it tells rules apart by name, so it would skip one that a plugin makes for each request.
 */
export function useValidation(): Plugin {
  const passed = new WeakMap<DocumentNode, { schema: GraphQLSchema; rules: readonly unknown[] }>();
  const validateOnce: typeof validate = (schema, document, rules = specifiedRules, ...options) => {
    const last = passed.get(document);
    if (last?.schema === schema && rules.every((rule, index) => rule === last.rules[index])) return [];
    const errors = validate(schema, document, rules, ...options);
    if (errors.length === 0) passed.set(document, { schema, rules });
    // This is all that graphql-js says when validation hits one of its two limits.
    return errors.at(-1)?.message === "Validation aborted."
      ? failure(limitExceeded(TOO_REPETITIVE)).errors
      : errors;
  };
  return { onValidate: ({ setValidationFn }) => setValidationFn(validateOnce) };
}
