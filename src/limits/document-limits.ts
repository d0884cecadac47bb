import { type DocumentNode, Lexer, type Source, TokenKind } from "graphql";
import { shapesOf } from "./document-shape.ts";
import { KIB, LIMITS, limitExceeded } from "./limits.ts";

const USE_A_VARIABLE = "Put a large value, such as a solver or a list of ids, in a variable.";

function tooDeep() {
  return limitExceeded(`A document may be nested ${LIMITS.documentDepth} deep, and this one is deeper.`);
}

/** Before parsing, because the parser recurses and a few thousand brackets overflow its stack. */
export function checkSource(source: Source): void {
  if (Buffer.byteLength(source.body) > LIMITS.documentBytes) {
    throw limitExceeded(`A document may be ${LIMITS.documentBytes / KIB} KiB. ${USE_A_VARIABLE}`);
  }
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

/** Before validating, which follows fragments, and a few of those can expand into millions of fields. */
export function checkExpansion(document: DocumentNode): void {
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
