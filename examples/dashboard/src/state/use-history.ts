import { useEffect, useRef, useState } from "react";
import { useGateway } from "../gateway.ts";
import { LiveHistoryDocument, OlderRunsDocument, type RunRowFragment } from "../generated/graphql.ts";
import { endOf, type List, pageOf, withPage } from "./history-pages.ts";
import { useAnswer } from "./use-answer.ts";

export type History = ReturnType<typeof useHistory>;

/** The live first page and the older pages that were asked for, as one list. */
export function useHistory() {
  const { socket, refresh } = useGateway();
  const [list, setList] = useState<List>({ rows: [], cursor: null });

  const lastSocket = useRef(socket);
  const live = useAnswer(
    LiveHistoryDocument,
    {},
    {
      onData({ runsUpdated }, errors) {
        // After a Refresh the older pages are read again too, so that a Run that was deleted leaves them.
        const isRefresh = lastSocket.current !== socket;
        lastSocket.current = socket;
        setList((old) => {
          const merged = withPage(old, pageOf(runsUpdated, "runsUpdated", errors));
          return isRefresh ? merged : { ...merged, toRead: old.toRead };
        });
      },
    },
  );
  const { toRead } = list;
  const older = useAnswer(OlderRunsDocument, toRead ? { after: toRead.cursor } : null, {
    onData: ({ runs }, errors) =>
      runs && setList((old) => withPage(old, pageOf(runs, "runs", errors), toRead?.afterId)),
  });

  // Among replicas, the one that made a Run may not be the one that holds the socket, which then doesn't hear of it.
  const [expectedId, expect] = useState<string>();
  if (list.rows.some(({ id }) => id === expectedId)) expect(undefined);
  useEffect(() => {
    if (!expectedId) return;
    const timer = setTimeout(refresh, 8_000);
    return () => clearTimeout(timer);
  }, [expectedId, refresh]);

  const newest = live.data?.runsUpdated.edges.map(({ runId, node }) => `${runId} ${node?.isFinished}`);
  return {
    expect,
    live,
    older,
    rows: list.rows,
    runs: list.rows.flatMap(({ run }) => run ?? []),
    /** Changes when one of the newest Runs begins, ends or is deleted. Undefined until their first read has ended. */
    version: newest?.join() ?? (live.errors && "unread"),
    hasOlder: list.cursor !== null,
    loadOlder: () => (toRead ? older.retry() : setList((old) => ({ ...old, toRead: endOf(old) }))),
    update: (run: RunRowFragment) =>
      setList((old) => ({
        ...old,
        rows: old.rows.map((row) => (row.id === run.id ? { id: run.id, run } : row)),
      })),
  };
}
