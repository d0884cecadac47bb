export const { PORT, PLAYGROUND_URL = "", TYPES } = process.env;

export const typeDefs = `${TYPES}
  type Query { run(id: ID!): Run usage: Usage runs(first: Int!, after: String): RunConnection }
  type RunConnection { edges: [RunEdge!]! pageInfo: PageInfo! }
  type RunEdge { node: Run }
  type PageInfo { endCursor: String }
  extend type Run { results: ResultConnection }
  type ResultConnection { edges: [ResultEdge!]! }
  type ResultEdge { node: Result! }
  type Result { problemId: ID! verdict: String }`;

interface Page {
  items: object[];
  nextCursor: string | null;
}

/** The resolvers that anyone would write for the two lists, given a way to read a path. */
export function listResolvers<Context>(read: (path: string, context: Context) => Promise<unknown>) {
  type Listed = { runId: string };
  return {
    async runs(_: unknown, { first, after }: { first: number; after?: string }, context: Context) {
      const page = (await read(`runs?limit=${first}${after ? `&cursor=${after}` : ""}`, context)) as Page;
      return { edges: page.items, pageInfo: { endCursor: page.nextCursor } };
    },
    types: {
      RunEdge: { node: ({ runId }: Listed, _: unknown, context: Context) => read(`runs/${runId}`, context) },
      Run: {
        async results({ runId }: Listed, _: unknown, context: Context) {
          const { items } = (await read(`runs/${runId}/results?limit=100`, context)) as Page;
          return { edges: items.map((node) => ({ node })) };
        },
      },
    },
  };
}
