import { Source } from "graphql";
import type { Plugin } from "graphql-yoga";
import { checkExpansion, checkSource } from "../../limits/document-limits.ts";

/**
 * Wraps whichever parser the other plugins have chosen, so the limits hold for graphql-armor's too. A document
 * that comes from the parser's cache has passed them already.
 */
export function useDocumentLimits(): Plugin {
  return {
    onParse({ parseFn, setParseFn }) {
      setParseFn((source, options) => {
        checkSource(typeof source === "string" ? new Source(source) : source);
        const document = parseFn(source, options);
        checkExpansion(document);
        return document;
      });
    },
  };
}
