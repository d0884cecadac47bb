import { errorAt, type GatewayError } from "../gateway.ts";
import type { HistoryPageFragment, RunRowFragment } from "../generated/graphql.ts";

export interface Row {
  id: string;
  /** As it was last read. Missing when it never could be. */
  run?: RunRowFragment;
  /** Why its latest read failed. */
  error?: GatewayError;
}

export interface List {
  rows: Row[];
  /** Where the Runs after the last row begin. Null when there are none. */
  cursor: string | null;
  /** The older page to read now, and the row that it follows. */
  toRead?: { cursor: string; afterId: string | undefined };
}

const GONE: GatewayError = { message: "The API lists it, but has no such Run." };

export function pageOf(page: HistoryPageFragment, field: string, errors?: readonly GatewayError[]): List {
  const rows = page.edges.map(({ runId: id, node }, index) =>
    node ? { id, run: node } : { id, error: errorAt(errors, field, "edges", index) ?? GONE },
  );
  return { rows, cursor: page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null };
}

export function endOf({ rows, cursor }: List): List["toRead"] {
  return cursor === null ? undefined : { cursor, afterId: rows.at(-1)?.id };
}

/**
 * Puts a page after the row `afterId`, or at the top, in place of the rows that it spans. Rows below it stay
 * only if the page ends in a known row, since there could otherwise be a gap. `toRead` then leads on to them.
 */
export function withPage(old: List, page: List, afterId?: string): List {
  const indexOf = (wanted: string | undefined) => old.rows.findIndex(({ id }) => id === wanted);
  const start = indexOf(afterId) + 1;
  if (afterId && start === 0) return { ...old, toRead: undefined };

  const above = old.rows.slice(0, start);
  const fresh = page.rows
    .filter((row) => !above.some(({ id }) => id === row.id))
    .map((row) => ({ ...row, run: row.run ?? old.rows[indexOf(row.id)]?.run }));
  const checked = { rows: [...above, ...fresh], cursor: page.cursor };

  const end = indexOf(checked.rows.at(-1)?.id);
  const below = end < 0 || page.cursor === null ? [] : old.rows.slice(end + 1);
  if (below.length === 0) return checked;
  return { rows: [...checked.rows, ...below], cursor: old.cursor, toRead: endOf(checked) };
}
