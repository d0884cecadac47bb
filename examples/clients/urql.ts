import { Client, fetchExchange, gql, mapExchange, subscriptionExchange } from "@urql/core";
import { cacheExchange, type Resolver, type UpdateResolver } from "@urql/exchange-graphcache";
import { relayPagination } from "@urql/exchange-graphcache/extras";
import { socketFor } from "./socket.ts";

// relayPagination finds nothing for a field that was given no arguments.
const mergePages = relayPagination();
const paged: Resolver = (parent, args, cache, info) =>
  Object.keys(args).length > 0
    ? mergePages(parent, args, cache, info)
    : cache.resolve(info.parentKey, info.fieldName);

// Graphcache takes a failed slot of runsByIds for a gap in the cache, and would drop the whole answer.
const keepFailedSlots = mapExchange({
  onResult({ error }) {
    for (const failure of error?.graphQLErrors ?? []) {
      if (typeof failure.path?.at(-1) !== "number") continue;
      Object.assign(failure, { path: undefined, extensions: { ...failure.extensions, path: failure.path } });
    }
  },
});

const HISTORY_IDS = gql`query ($first: Int) { runs(first: $first) { edges { cursor node { id } } } }`;

const addToHistory: UpdateResolver<{ createRun: { run?: { id: string } | null } | null }> = (
  result,
  _,
  cache,
) => {
  const id = result.createRun?.run?.id;
  for (const { fieldName, arguments: args } of cache.inspectFields("Query")) {
    if (!id || fieldName !== "runs" || args?.after) continue;
    cache.updateQuery({ query: HISTORY_IDS, variables: args ?? {} }, (data) => {
      data?.runs?.edges.unshift({ __typename: "RunEdge", cursor: null, node: { __typename: "Run", id } });
      return data;
    });
  }
};

/** Call it again, and close the old one, when the key changes: the cache belongs to one account. */
export function connect(url: string, key: string) {
  const socket = socketFor(url, key);
  const client = new Client({
    url,
    fetchOptions: { headers: { authorization: `Bearer ${key}` } },
    exchanges: [
      cacheExchange({
        // Only Run and Usage have an id. Everything else lives inside its parent.
        keys: new Proxy({}, { get: () => (data: { id?: string }) => data.id ?? null }),
        resolvers: {
          Query: { runs: paged, problems: paged },
          Run: { results: paged },
        },
        updates: { Mutation: { createRun: addToHistory } },
      }),
      keepFailedSlots,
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
