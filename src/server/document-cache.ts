import { LRUCache } from "lru-cache";
import { KIB, MIB } from "../base/limits.ts";

/** A dense document's syntax tree and tokens take about this many bytes for each character of its text. */
const PARSED_GROWTH = 128;

export function parsedBytes(text: string): number {
  return 4 * KIB + text.length * PARSED_GROWTH;
}

/** For Yoga's parser, whose own caches count entries and would hold a gigabyte of large documents. */
export function documentCache<Value extends object>(maxMebibytes: number): LRUCache<string, Value> {
  return new LRUCache({ maxSize: maxMebibytes * MIB, sizeCalculation: (_, text) => parsedBytes(text) });
}
