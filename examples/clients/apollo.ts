import {
  ApolloClient,
  ApolloLink,
  HttpLink,
  InMemoryCache,
  type Reference,
  type StoreObject,
} from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { relayStylePagination } from "@apollo/client/utilities";
import { socketFor } from "./socket.ts";

declare module "@apollo/client" {
  namespace ApolloClient.DeclareDefaultOptions {
    interface WatchQuery {
      errorPolicy: "all";
    }
    interface Query {
      errorPolicy: "all";
    }
    interface Mutate {
      errorPolicy: "all";
    }
  }
}

// These have no id. Unless they are merged, each event overwrites them and sets off a refetch.
const EMBEDDED = `RunParams ProblemSnapshot ProofPolicy MarathonSnapshot RunProgress OutcomeSummary RunCredits RunUsage
  MarathonUsage RunFailure CreditAllowance Quotas Quota RunConstraints Availability Activity ActivityCount Preflight`;

function createCache(): InMemoryCache {
  return new InMemoryCache({
    possibleTypes: { Node: ["Run"], Embedded: EMBEDDED.split(/\s+/) },
    typePolicies: {
      Embedded: { merge: true },
      Query: { fields: { runs: relayStylePagination(), problems: relayStylePagination(["setId"]) } },
      Run: { fields: { results: relayStylePagination() } },
      RunParams: {
        fields: {
          // A Run's problems never change, so two selections of them merge by position.
          problems: {
            merge: (known: StoreObject[] = [], incoming: StoreObject[], { mergeObjects }) =>
              incoming.map((problem, index) => mergeObjects(known[index] ?? {}, problem)),
          },
        },
      },
    },
  });
}

/** Pass it as the `update` option of a createRun that selects `run`. */
export function addToHistory(
  cache: ApolloClient["cache"],
  { data }: { data?: { createRun: { run: { id: string } | null } | null } | null },
): void {
  const id = data?.createRun?.run?.id;
  if (!id) return;
  cache.modify<{ runs: { edges: object[] } | null }>({
    fields: {
      runs(page, { toReference }) {
        const edge = {
          __typename: "RunEdge",
          cursor: null,
          node: toReference({ __typename: "Run", id }) as Reference,
        };
        return page && "edges" in page ? { ...page, edges: [edge, ...page.edges] } : page;
      },
    },
  });
}

/** Call it again, and close the old one, when the key changes: the cache belongs to one account. */
export function connect(url: string, key: string) {
  const socket = socketFor(url, key);
  // Otherwise one failed Run throws away the whole answer.
  const keepData = { errorPolicy: "all" } as const;
  const client = new ApolloClient({
    link: ApolloLink.split(
      ({ operationType }) => operationType === "subscription",
      new GraphQLWsLink(socket),
      new HttpLink({ uri: url, headers: { authorization: `Bearer ${key}` } }),
    ),
    cache: createCache(),
    defaultOptions: { watchQuery: keepData, query: keepData, mutate: keepData },
  });
  return { client, close: () => socket.dispose() };
}
