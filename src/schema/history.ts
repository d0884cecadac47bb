import type { GraphQLResolveInfo } from "graphql";
import { z } from "zod";
import { HISTORY_PAGE_SIZE, type HistoryPage } from "../api/lists.ts";
import type { Run } from "../api/run.ts";
import { badInput, isFault } from "../base/fault.ts";
import type { HistoryState } from "../caller/watch/history-feed.ts";
import type { Loaders } from "../loaders/loaders.ts";
import { builder, costs, UNVERIFIED } from "./builder.ts";
import {
  type Connection,
  connectionOf,
  connectionTypes,
  decodeCursor,
  encodeCursor,
  NODES,
  paging,
} from "./connection.ts";
import { RunType, runOrNull } from "./run.ts";

/** How far new Runs may have pushed a bookmarked one. */
const MAX_PAGES_SEARCHED = 4;
const BOOKMARK_PREFIX = "sair:";

/** A place inside one of the API's pages, for when that was longer than asked: its cursor, and the Runs on either side. */
const bookmark = z.tuple([z.string().min(1).nullable(), z.string(), z.string()]);

interface ListedRun {
  runId: string;
  /** In an event, which brings its Runs with it. */
  state?: Run | Error;
}

export function historyConnection(
  { page, runs }: { page: HistoryPage; runs?: HistoryState["runs"] },
  first: number,
  from: { apiCursor?: string; start: number } = { start: 0 },
): Connection<ListedRun> {
  const end = from.start + Math.min(first, HISTORY_PAGE_SIZE);
  const place = [from.apiCursor ?? null, page.items[end - 1], page.items[end]];
  const endCursor = end < page.items.length ? encodeCursor(BOOKMARK_PREFIX, place) : page.nextCursor;
  const nodes = page.items.slice(from.start, end).map((runId) => ({ runId, state: runs?.get(runId) }));
  return connectionOf(nodes, endCursor, from.start > 0 || from.apiCursor !== undefined);
}

async function historyAfter(loaders: Loaders, first: number, after: string | undefined) {
  if (!after?.startsWith(BOOKMARK_PREFIX)) {
    return historyConnection({ page: await loaders.history(first, after) }, first, {
      apiCursor: after,
      start: 0,
    });
  }
  const [cursor, lastId, nextId] = decodeCursor(BOOKMARK_PREFIX, after, bookmark);
  let apiCursor = cursor?.toWellFormed();
  for (let searched = 0; searched < MAX_PAGES_SEARCHED; searched++) {
    const page = await loaders.history(first, apiCursor);
    // Either neighbour may have been deleted since.
    const start = page.items.includes(nextId)
      ? page.items.indexOf(nextId)
      : page.items.indexOf(lastId) + 1 || -1;
    const isUsedUp = start === page.items.length && page.nextCursor !== null;
    if (start >= 0 && !isUsedUp) return historyConnection({ page }, first, { apiCursor, start });
    if (isUsedUp) return historyAfter(loaders, first, page.nextCursor as string);
    if (page.nextCursor === null) break;
    apiCursor = page.nextCursor;
  }
  throw badInput(
    "The history has changed too much since that cursor was made. Start again from the first page.",
  );
}

function listedRun({ runId, state }: ListedRun, loaders: Loaders, info: GraphQLResolveInfo) {
  if (!loaders.needsAt(info).has("summary")) return { runId } as Run;
  if (isFault(state, "NOT_FOUND")) return null;
  if (state instanceof Error) throw state;
  return state ?? runOrNull(loaders, runId, info);
}

const { edge, connection } = connectionTypes<ListedRun>("Run", "Runs");
export const RunConnectionType = connection;
export const historyPages = paging(20, 100, HISTORY_PAGE_SIZE);

builder.objectFields(edge, (t) => ({
  runId: t.id({
    description: "The Run's id, which is there even when `node` can't be read.",
    resolve: ({ node }) => node.runId,
  }),
  node: t.field({
    type: RunType,
    nullable: true,
    description:
      "The Run, read as `run` reads it: null if it is gone or can't be read. Its id alone costs no call.",
    extensions: costs({ isListed: true }),
    resolve: ({ node }, _, { loaders }, info) => listedRun(node, loaders, info),
  }),
}));

builder.objectField(connection, "nodes", (t) =>
  t.field({
    type: [RunType],
    nullable: { list: false, items: true },
    description: `${NODES} A Run is null if it is gone or can't be read.`,
    extensions: costs({ isListed: true, items: (_, pageSize) => pageSize }),
    // An error in a slot fails that slot alone. It is a value because graphql-jit misplaces a rejected item.
    resolve: ({ nodes }, _, { loaders }, info) =>
      Promise.all(
        nodes.map((node) => (async () => listedRun(node, loaders, info))().catch((error) => error)),
      ),
  }),
);

builder.queryField("runs", (t) =>
  t.field({
    type: connection,
    nullable: true,
    description: `Your Runs, newest first, at most ${HISTORY_PAGE_SIZE} to a page. Null only with an error. ${UNVERIFIED}`,
    args: historyPages.args(t.arg),
    extensions: costs({ calls: 1, pageSize: historyPages.size }),
    resolve(_, args, { loaders }) {
      const { first, after } = historyPages.checked(args);
      return historyAfter(loaders, first, after);
    },
  }),
);
