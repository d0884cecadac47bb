import { z } from "zod";
import { LIMITS, MIB } from "../limits/limits.ts";
import type { Resource } from "./resource.ts";
import { dataDecoder, invalidResponse } from "./shapes.ts";

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
  /** The answer had no cursor key, so only its length can tell whether the list ends here. */
  isEndUnmarked: boolean;
  /** When it was asked for, by the API's clock. */
  sentAt: number;
  bytes: number;
  /** It was put together from several pages, each read at its own moment. */
  isJoined?: boolean;
}

const SAYS_THERE_IS_MORE = /next|cursor|more/i;

export function pageDecoder<Item>(item: z.ZodType<Item>): Resource<Page<Item>>["decode"] {
  const decode = dataDecoder(z.looseObject({ items: z.array(item), nextCursor: z.string().nullish() }));
  return (body, sentAt) => {
    const { items, nextCursor, ...others } = decode(body);
    const isEndUnmarked = nextCursor === undefined;
    if (
      isEndUnmarked &&
      Object.entries(others).some(([key, value]) => value && SAYS_THERE_IS_MORE.test(key))
    ) {
      throw mayBeShort();
    }
    return { items, nextCursor: nextCursor || null, isEndUnmarked, sentAt, bytes: body.length };
  };
}

export function mayBeShort() {
  return invalidResponse("has no data.nextCursor, although the list seems to go on");
}

export function neverEnds() {
  return invalidResponse("repeats a data.nextCursor, so the list would never end");
}

export function pageQuery(limit: number, cursor: string | undefined): string {
  return cursor === undefined ? `?limit=${limit}` : `?limit=${limit}&cursor=${encodeURIComponent(cursor)}`;
}

/** Follows a list's cursors to its end, and gives it as one page. */
export async function readWhole<Item>(
  readPage: (cursor?: string) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  let list = await readPage();
  const followed = new Set<string>();
  for (let cursor = list.nextCursor; cursor !== null; cursor = list.nextCursor) {
    if (followed.has(cursor)) throw neverEnds();
    if (followed.add(cursor).size >= LIMITS.listPages || list.bytes > LIMITS.apiAnswerBytes) {
      throw invalidResponse(`goes on past ${LIMITS.listPages} pages or ${LIMITS.apiAnswerBytes / MIB} MiB`);
    }
    const page = await readPage(cursor);
    list = {
      ...page,
      items: list.items.concat(page.items),
      sentAt: list.sentAt,
      bytes: list.bytes + page.bytes,
      isJoined: true,
    };
  }
  return list;
}
