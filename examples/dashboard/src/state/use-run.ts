import { useState } from "react";
import {
  LiveRunDocument,
  MoreResultsDocument,
  type ResultFragment,
  type ResultPageFragment,
} from "../generated/graphql.ts";
import { useAnswer } from "./use-answer.ts";

/** A live Run with all its results. They add up here, so a read that fails takes none away. */
export function useRun(id: string) {
  const [results, setResults] = useState<ReadonlyMap<string, ResultFragment>>(new Map());
  const [after, setAfter] = useState<string | null>(null);

  function add(page: ResultPageFragment | null | undefined) {
    if (!page) return;
    setResults((old) => new Map([...old, ...page.nodes.map((node) => [node.problemId, node] as const)]));
    setAfter(page.pageInfo.hasNextPage ? page.pageInfo.endCursor : null);
  }

  const live = useAnswer(LiveRunDocument, { id }, { onData: ({ runUpdated }) => add(runUpdated.results) });
  const more = useAnswer(MoreResultsDocument, after === null ? null : { id, after }, {
    onData: ({ run }) => add(run?.results),
  });
  const run = live.data?.runUpdated;
  return { run, results, hasAllResults: !!run?.results && after === null, live, more };
}
