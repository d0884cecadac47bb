/** A page of Runs, as an event of `runsUpdated` has it. */
export interface RunPage {
  edges?: { runId?: string; node?: { id: string } | null }[];
  nodes?: ({ id: string } | null)[];
  pageInfo?: { hasNextPage?: boolean };
}

/** Turns the ids of a cached list into the ids that it should have now. */
export type ListChange = (listed: string[]) => string[];

/** A replayed creation, or one that an event brought first, is listed already. */
export function afterCreation(id: string | undefined): ListChange {
  return (listed) => (!id || listed.includes(id) ? listed : [id, ...listed]);
}

/** An event has only the newest Runs. They replace the top of the list, and older pages stay. */
export function afterEvent({ edges, nodes, pageInfo }: RunPage): ListChange {
  const ids = edges?.map(({ runId, node }) => runId ?? node?.id) ?? nodes?.map((node) => node?.id);
  return (listed) => {
    if (!ids) return listed;
    const newest = ids.filter((id) => id !== undefined);
    const lastShared = newest.findLast((id) => listed.includes(id));
    const top = lastShared ? newest.slice(0, newest.indexOf(lastShared) + 1) : newest;
    // If the event reaches further back than the Runs that it shares with the list, the list's others were deleted.
    if (top.length < newest.length || pageInfo?.hasNextPage === false) return top;
    return [...top, ...listed.slice(listed.indexOf(lastShared ?? "") + 1).filter((id) => !top.includes(id))];
  };
}

/** Applies a change to a list's rows. `rowFor` makes the row of a Run that is new to the list. */
export function changeRows<Row>(
  rows: readonly Row[],
  change: ListChange,
  idOf: (row: Row) => string | undefined,
  rowFor: (id: string) => Row,
): Row[] {
  const byId = new Map(rows.map((row, index) => [idOf(row) ?? `unread ${index}`, row]));
  return change([...byId.keys()]).map((id) => (byId.has(id) ? (byId.get(id) as Row) : rowFor(id)));
}
