import { useEffect, useState } from "react";
import { errorAt, type GatewayError, useGateway } from "../gateway.ts";
import {
  type HistoryPageFragment,
  LiveHistoryDocument,
  OlderRunsDocument,
  type RunRowFragment,
} from "../generated/graphql.ts";
import { useAnswer } from "./use-answer.ts";

export interface Row {
  id: string;
  /** As it was last read. Missing when it never could be. */
  run?: RunRowFragment;
  /** Why its latest read failed. */
  error?: GatewayError;
}

interface List {
  rows: Row[];
  /** Where the Runs after the last row begin. Null when there are none. */
  cursor: string | null;
}

const GONE: GatewayError = { message: "The API lists it, but has no such Run." };

function listOf(page: HistoryPageFragment, field: string, errors?: readonly GatewayError[]): List {
  const rows = page.edges.map(({ runId: id, node }, index) =>
    node ? { id, run: node } : { id, error: errorAt(errors, field, "edges", index) ?? GONE },
  );
  return { rows, cursor: page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null };
}

/** Rows that new Runs push off the first page stay, unless so many came that there would be a gap above them. */
function withFirstPage(old: List, page: List): List {
  const known = new Map(old.rows.map(({ id, run }) => [id, run]));
  const rows = page.rows.map((row) => ({ ...row, run: row.run ?? known.get(row.id) }));
  const end = old.rows.findIndex(({ id }) => id === rows.at(-1)?.id);
  const older = end < 0 || page.cursor === null ? [] : old.rows.slice(end + 1);
  return { rows: [...rows, ...older], cursor: older.length > 0 ? old.cursor : page.cursor };
}

function withOlderPage(old: List, page: List): List {
  const known = new Set(old.rows.map(({ id }) => id));
  return { rows: [...old.rows, ...page.rows.filter(({ id }) => !known.has(id))], cursor: page.cursor };
}

export type History = ReturnType<typeof useHistory>;

/** The live first page and the older pages that were asked for, as one list. */
export function useHistory() {
  const [list, setList] = useState<List>({ rows: [], cursor: null });
  const [after, setAfter] = useState<string | null>(null);

  const live = useAnswer(LiveHistoryDocument, {}, ({ runsUpdated }, errors) =>
    setList((old) => withFirstPage(old, listOf(runsUpdated, "runsUpdated", errors))),
  );
  const older = useAnswer(OlderRunsDocument, after === null ? null : { after }, ({ runs }, errors) => {
    if (runs)
      setList((old) => (old.cursor === after ? withOlderPage(old, listOf(runs, "runs", errors)) : old));
    setAfter(null);
  });

  // Among replicas, the one that made a Run may not be the one that holds the socket, which then doesn't hear of it.
  const { refresh } = useGateway();
  const [expectedId, expect] = useState<string>();
  if (list.rows.some(({ id }) => id === expectedId)) expect(undefined);
  useEffect(() => {
    if (!expectedId) return;
    const timer = setTimeout(refresh, 8_000);
    return () => clearTimeout(timer);
  }, [expectedId, refresh]);

  return {
    expect,
    live,
    older,
    rows: list.rows,
    runs: list.rows.flatMap(({ run }) => run ?? []),
    hasOlder: list.cursor !== null,
    loadOlder: () => (after === list.cursor ? older.retry() : setAfter(list.cursor)),
    update: (run: RunRowFragment) =>
      setList((old) => ({
        ...old,
        rows: old.rows.map((row) => (row.id === run.id ? { id: run.id, run } : row)),
      })),
  };
}
