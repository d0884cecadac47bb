/** A key's list of Runs: one unbroken stretch of its history, from the newest down. */

export interface RunList {
  ids: readonly string[];
  /** Whether it reaches the oldest Run. */
  isComplete: boolean;
  /** The API's cursor for the page that the list ends in, from which it can be extended. */
  lastPageCursor?: string;
}

export const EMPTY_LIST: RunList = { ids: [], isComplete: false };

/** The API may have listed the newest few Runs with a gap among them, so new pages must reach past these. */
const MIN_OVERLAP = 5;

/** The pages that have been read, one after another, from the newest Run down. */
export interface Walk {
  ids: readonly string[];
  lastPage: readonly string[];
  lastPageCursor: string | undefined;
  isAtEnd: boolean;
}

/**
 * The list with the walk's pages in it, or undefined while there may be a gap between them. `omitted` are the listed
 * Runs that the pages should have shown and didn't. They stay in the list, since the API's own may only be lagging.
 */
export function joinWalk(list: RunList, walk: Walk): { list: RunList; omitted: string[] } | undefined {
  const { ids, lastPage, lastPageCursor, isAtEnd } = walk;
  const isUnchanged = ids.length > 0 && ids.every((id, index) => id === list.ids[index]);
  if (isUnchanged && (!isAtEnd || (list.isComplete && ids.length === list.ids.length)))
    return { list, omitted: [] };

  const [listed, walked] = [new Set(list.ids), new Set(ids)];
  const joinsAt = isAtEnd ? -1 : list.ids.indexOf(lastPage.at(-1) as string);
  const isPastTheTail =
    isAtEnd ||
    listed.size === 0 ||
    walked.has(list.ids.at(-1) as string) ||
    // The list's last Run may have been removed.
    (lastPage.length > 0 && !lastPage.some((id) => listed.has(id)) && ids.some((id) => listed.has(id)));
  if (joinsAt + 1 < MIN_OVERLAP && !isPastTheTail) return undefined;

  const span = joinsAt === -1 ? list.ids : list.ids.slice(0, joinsAt + 1);
  const joined = [
    ...withOmitted(ids, span, walked),
    ...list.ids.slice(span.length).filter((id) => !walked.has(id)),
  ];
  return {
    list: joinsAt === -1 ? { ids: joined, isComplete: isAtEnd, lastPageCursor } : { ...list, ids: joined },
    omitted: span.filter((id) => !walked.has(id)),
  };
}

/** Puts each Run of `span` that the walk lacks in front of the Run that followed it. */
function withOmitted(ids: readonly string[], span: readonly string[], walked: ReadonlySet<string>): string[] {
  const inFrontOf = new Map<string, string[]>();
  let waiting: string[] = [];
  for (const id of span) {
    if (!walked.has(id)) waiting.push(id);
    else if (waiting.length > 0) [, waiting] = [inFrontOf.set(id, waiting), []];
  }
  return [...ids.flatMap((id) => [...(inFrontOf.get(id) ?? []), id]), ...waiting];
}
