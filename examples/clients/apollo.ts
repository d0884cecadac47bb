import {
  type ApolloCache,
  ApolloClient,
  ApolloLink,
  type FieldPolicy,
  HttpLink,
  InMemoryCache,
  type Reference,
  type StoreObject,
} from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { print } from "@apollo/client/utilities";
import { afterCreation, afterEvent, changeRows, type ListChange, type RunPage } from "./history.ts";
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
  MarathonUsage RunFailure CreditAllowance Quotas Quota RunConstraints Availability Activity ActivityCount Preflight
  ApiStatus Archive`;

interface Page {
  edges?: { runId?: string; node?: Reference | null }[];
  nodes?: (Reference | null)[];
  pageInfo?: { endCursor?: string | null };
}

/** Solvers, results and problems have no id, so each selection gets its own copy. Shared, they would evict each other. */
const report: FieldPolicy = {
  keyArgs: (args, { field, variables }) => JSON.stringify([args, variables, field && print(field)]),
};

/** One list for each selection and page size. A page that continues the list is added to it. */
const paged: FieldPolicy<Page | null> = {
  keyArgs: (args, { field }) => JSON.stringify([{ ...args, after: undefined }, field && print(field)]),
  merge(known, page, { args }) {
    if (!known || !args?.after) return page;
    const end = known.pageInfo?.endCursor;
    if (!page || (end !== undefined && end !== args.after)) return known;
    return {
      ...page,
      edges: known.edges?.concat(page.edges ?? []),
      nodes: known.nodes?.concat(page.nodes ?? []),
    };
  },
};

const idOf = (run?: Reference | null) => run?.__ref.slice("Run:".length);

function changeHistory(cache: ApolloCache, change: ListChange): void {
  const node = (id: string) => ({ __ref: `Run:${id}` });
  const edge = (id: string) => ({ __typename: "RunEdge", cursor: null, runId: id, node: node(id) });
  cache.modify({
    fields: {
      runs(stored) {
        const page = stored as Page | null;
        return (
          page && {
            ...page,
            edges: page.edges && changeRows(page.edges, change, (row) => row.runId ?? idOf(row.node), edge),
            nodes: page.nodes && changeRows(page.nodes, change, idOf, node),
          }
        );
      },
    },
  });
}

/** Updates the cached history whenever the field's value is written. */
const changingHistory = <Value>(changeFor: (value: Value) => ListChange): FieldPolicy => ({
  merge(_, value, { cache }) {
    if (value) changeHistory(cache, changeFor(value));
    return value;
  },
});

function asRunPage({ edges, nodes, pageInfo }: Page): RunPage {
  const run = (node?: Reference | null) => (node ? { id: idOf(node) as string } : null);
  return {
    edges: edges?.map(({ runId, node }) => ({ runId, node: run(node) })),
    nodes: nodes?.map(run),
    pageInfo: pageInfo as RunPage["pageInfo"],
  };
}

function createCache(): InMemoryCache {
  return new InMemoryCache({
    possibleTypes: { Node: ["Run"], Embedded: EMBEDDED.split(/\s+/) },
    typePolicies: {
      Embedded: { merge: true },
      Query: { fields: { runs: paged, problems: paged, results: paged, solvers: report } },
      Run: { fields: { results: paged, comparedWith: report } },
      RunParams: {
        fields: {
          // A Run's problems never change, so two selections of them merge by position.
          problems: {
            merge: (known: StoreObject[] = [], incoming: StoreObject[], { mergeObjects }) =>
              incoming.map((problem, index) => mergeObjects(known[index] ?? {}, problem)),
          },
        },
      },
      Mutation: {
        fields: { createRun: changingHistory(({ run }: { run?: Reference }) => afterCreation(idOf(run))) },
      },
      Subscription: { fields: { runsUpdated: changingHistory((page: Page) => afterEvent(asRunPage(page))) } },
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
