import type { DocumentNode } from "graphql";
import { LRUCache } from "lru-cache";
import { KIB, MIB } from "./limits.ts";

/** A token, its node and their location, measured on dense documents. */
const BYTES_PER_TOKEN = 256;
const ENTRY_BYTES = 4 * KIB;

const sizes = new WeakMap<DocumentNode, number>();

/** The memory that a parsed document holds. Comments are tokens too, although no limit counts them. */
export function parsedBytes(document: DocumentNode): number {
  let bytes = sizes.get(document);
  if (bytes === undefined) {
    bytes = ENTRY_BYTES + 2 * (document.loc?.source.body.length ?? 0);
    for (let token = document.loc?.startToken; token; token = token.next ?? undefined)
      bytes += BYTES_PER_TOKEN;
    sizes.set(document, bytes);
  }
  return bytes;
}

/** For Yoga's parser, whose own cache counts entries and would hold a gigabyte of large documents. */
export function createDocumentCache(): LRUCache<string, DocumentNode> {
  return new LRUCache({ maxSize: 16 * MIB, sizeCalculation: parsedBytes });
}
