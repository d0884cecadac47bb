/** The gateway that a user would write by hand on our own stack: Yoga, DataLoader and fetch, on default settings. */
import { createServer } from "node:http";
import DataLoader from "dataloader";
import { createSchema, createYoga } from "graphql-yoga";
import { listResolvers, PLAYGROUND_URL, PORT, typeDefs } from "./settings.ts";

interface Context {
  api: DataLoader<string, unknown>;
}

async function get(path: string, authorization: string): Promise<unknown> {
  const response = await fetch(`${PLAYGROUND_URL}/${path}`, { headers: { authorization } });
  if (!response.ok) throw new Error(`The API answered ${response.status}`);
  return ((await response.json()) as { data: unknown }).data;
}

const lists = listResolvers((path, { api }: Context) => api.load(path));

const yoga = createYoga({
  schema: createSchema<Context>({
    typeDefs,
    resolvers: {
      ...lists.types,
      Query: {
        runs: lists.runs,
        run: (_, { id }, { api }) => api.load(`runs/${encodeURIComponent(id)}`),
        usage: (_, _args, { api }) => api.load("usage"),
      },
    },
  }),
  context({ request }): Context {
    const authorization = request.headers.get("authorization") ?? "";
    return { api: new DataLoader((paths) => Promise.all(paths.map((path) => get(path, authorization)))) };
  },
});

createServer(yoga).listen(Number(PORT), "127.0.0.1");
