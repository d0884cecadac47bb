import { type DocumentNode, Lexer, parse, Source, TokenKind } from "graphql";
import type { Plugin } from "graphql-yoga";
import { shapesOf } from "../../limits/document-shape.ts";
import { KIB, LIMITS, limitExceeded } from "../../limits/limits.ts";

const USE_A_VARIABLE = "Put a large value, such as a solver or a list of ids, in a variable.";

function tooDeep() {
  return limitExceeded(`A document may be nested ${LIMITS.documentDepth} deep, and this one is deeper.`);
}

/** Before parsing, because the parser recurses and a few thousand brackets overflow its stack. */
function checkTokens(source: Source): void {
  const lexer = new Lexer(source);
  let depth = 0;
  for (
    let tokens = 1, { kind } = lexer.advance();
    kind !== TokenKind.EOF;
    tokens++, { kind } = lexer.advance()
  ) {
    if (tokens > LIMITS.documentTokens) {
      throw limitExceeded(`A document may have ${LIMITS.documentTokens} tokens. ${USE_A_VARIABLE}`);
    }
    if (kind === TokenKind.BRACE_L || kind === TokenKind.BRACKET_L) depth++;
    if (kind === TokenKind.BRACE_R || kind === TokenKind.BRACKET_R) depth--;
    if (depth > LIMITS.documentDepth) throw tooDeep();
  }
}

/** Before validating, which follows fragments. */
function checkExpansion(document: DocumentNode): void {
  let selections = 0;
  for (const shape of shapesOf(document).values()) {
    if (shape.depth > LIMITS.documentDepth) throw tooDeep();
    selections += shape.selections;
  }
  if (selections > LIMITS.expandedSelections) {
    throw limitExceeded(
      `A document may have ${LIMITS.expandedSelections} selections with its fragments expanded.`,
    );
  }
}

function parseWithinLimits(text: string): DocumentNode {
  if (Buffer.byteLength(text) > LIMITS.documentBytes) {
    throw limitExceeded(`A document may be ${LIMITS.documentBytes / KIB} KiB. ${USE_A_VARIABLE}`);
  }
  const source = new Source(text);
  checkTokens(source);
  const document = parse(source);
  checkExpansion(document);
  return document;
}

/** The checks are part of parsing, so the parser's cache spares a repeated document them too. */
export function useDocumentLimits(): Plugin {
  return { onParse: ({ setParseFn }) => setParseFn(parseWithinLimits) };
}
