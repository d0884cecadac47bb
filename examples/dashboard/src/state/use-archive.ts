import { useState } from "react";
import {
  ArchiveCostDocument,
  type ArchiveFiguresFragment,
  SyncArchiveDocument,
} from "../generated/graphql.ts";
import { useAnswer } from "./use-answer.ts";

/** A first read of up to this many API calls is made without asking. */
const SHORT_READ_CALLS = 30;

export type Archive = ReturnType<typeof useArchive>;

/** Whether questions about the whole history may be asked. Use it above the views, so that a sync goes on behind them. */
export function useArchive(isWanted: boolean) {
  const [figures, setFigures] = useState<ArchiveFiguresFragment>();
  const [isSyncing, setIsSyncing] = useState(false);

  const cost = useAnswer(ArchiveCostDocument, isWanted && !figures ? {} : null, {
    onData: ({ archive }) => archive && setFigures(archive),
  });
  const sync = useAnswer(SyncArchiveDocument, isSyncing ? {} : null, {
    onData: ({ syncArchive }) => setFigures(syncArchive),
  });
  if (sync.hasEnded && !sync.errors) setIsSyncing(false);

  const isReady = figures !== undefined && figures.callsToComplete <= SHORT_READ_CALLS && !isSyncing;
  return { figures, cost, sync, isReady, isSyncing, setIsSyncing };
}
