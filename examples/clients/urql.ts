import { Client, fetchExchange, gql, mapExchange, stringifyDocument, subscriptionExchange } from "@urql/core";
import { type Cache, cacheExchange, type Data, type Resolver } from "@urql/exchange-graphcache";
import { afterCreation, afterEvent, changeRows, type ListChange, type RunPage } from "./history.ts";
import { keyOf, noteSpans } from "./keys.ts";
import { socketFor } from "./socket.ts";

type Links = (string | null)[];

/** A query with `after` gets every page up to its own. Graphcache's relayPagination knows no `nodes`, and mixes page sizes. */
const paged: Resolver = (_, { after, ...args }, cache, { parentKey, fieldName }) => {
  const read = (entity: unknown, field: string) => cache.resolve(entity as string, field);
  const pageAfter = (cursor: unknown) =>
    cache.resolve(parentKey, fieldName, { ...args, after: cursor as string });
  const first = cache.resolve(parentKey, fieldName, Object.keys(args).length > 0 ? args : undefined);
  const asked = after ? pageAfter(after) : first;
  if (!after || !asked || !first) return asked;
  const pages: unknown[] = [first];
  while (pages.at(-1) !== asked) {
    const cursor = read(read(pages.at(-1), "pageInfo"), "endCursor");
    const next = cursor && pageAfter(cursor);
    if (!next) break;
    pages.push(next);
  }
  // Undefined makes Graphcache fetch the page again, with the field that it lacks.
  const rows = (field: string) =>
    read(asked, field) && pages.flatMap((page) => (read(page, field) ?? []) as Links);
  const last = (field: string) => read(pages.at(-1), field);
  return {
    __typename: last("__typename"),
    edges: rows("edges"),
    nodes: rows("nodes"),
    pageInfo: last("pageInfo"),
    totalCount: last("totalCount"),
  };
};

const EDGE = gql`fragment _ on RunEdge { cursor runId node { id } }`;

function changeHistory(cache: Cache, change: ListChange): void {
  const idOf = (run: string | null) => run?.slice("Run:".length);
  const edgeId = (edge: string | null) =>
    (cache.resolve(edge, "runId") as string) ?? idOf(cache.resolve(edge, "node") as string | null);
  const edgeFor = (id: string) => {
    cache.writeFragment(EDGE, { id, cursor: null, runId: id, node: { __typename: "Run", id } });
    return `RunEdge:${id}`;
  };
  const pages = cache.inspectFields("Query").filter(({ fieldName }) => fieldName === "runs");
  for (const { fieldKey, arguments: args } of pages) {
    const page = cache.resolve("Query", fieldKey) as string | null;
    if (!page || args?.after) continue;
    const [edges, nodes] = ["edges", "nodes"].map((field) => cache.resolve(page, field) as Links | undefined);
    if (edges) cache.link(page, "edges", changeRows(edges, change, edgeId, edgeFor));
    if (nodes)
      cache.link(
        page,
        "nodes",
        changeRows(nodes, change, idOf, (id) => `Run:${id}`),
      );
  }
}

const prepareResults = mapExchange({
  onResult({ operation, data, error }) {
    noteSpans(stringifyDocument(operation.query), operation.variables ?? {}, data);
    // Graphcache takes a failed slot of a list for a gap in the cache, and would drop the whole answer.
    for (const failure of error?.graphQLErrors ?? []) {
      if (typeof failure.path?.at(-1) !== "number") continue;
      Object.assign(failure, { path: undefined, extensions: { ...failure.extensions, path: failure.path } });
    }
  },
});

/** Call it again, and close the old one, when the key changes: the cache belongs to one account. */
export function connect(url: string, key: string) {
  const socket = socketFor(url, key);
  const client = new Client({
    url,
    fetchOptions: { headers: { authorization: `Bearer ${key}` } },
    exchanges: [
      cacheExchange({
        keys: new Proxy({}, { get: (_, type: string) => (data: Data) => keyOf(data, type) ?? null }),
        resolvers: {
          Query: { runs: paged, problems: paged, results: paged },
          Run: { results: paged },
        },
        updates: {
          Mutation: {
            createRun: ({ createRun }: { createRun?: { run?: { id: string } | null } | null }, _, cache) =>
              changeHistory(cache, afterCreation(createRun?.run?.id)),
          },
          Subscription: {
            runsUpdated: ({ runsUpdated }: { runsUpdated?: RunPage }, _, cache) =>
              changeHistory(cache, afterEvent(runsUpdated ?? {})),
          },
        },
      }),
      prepareResults,
      fetchExchange,
      subscriptionExchange({
        forwardSubscription: (request) => ({
          subscribe: (sink) => ({
            unsubscribe: socket.subscribe({ ...request, query: request.query ?? "" }, sink),
          }),
        }),
      }),
    ],
  });
  return { client, close: () => socket.dispose() };
}
