/** Apollo Server with RESTDataSource, and without the plugins that this workload has no use for. */
import { RESTDataSource } from "@apollo/datasource-rest";
import { ApolloServer } from "@apollo/server";
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from "@apollo/server/plugin/disabled";
import { startStandaloneServer } from "@apollo/server/standalone";
import { listResolvers, PLAYGROUND_URL, PORT, typeDefs } from "./settings.ts";

class Playground extends RESTDataSource {
  override baseURL = `${PLAYGROUND_URL}/`;

  constructor(private readonly authorization: string) {
    super();
  }

  async read(path: string): Promise<unknown> {
    return (await this.get<{ data: unknown }>(path, { headers: { authorization: this.authorization } })).data;
  }

  // The stub gives all its Runs one id, and so one path for their results, which would be read only once.
  protected override requestDeduplicationPolicyFor() {
    return { policy: "do-not-deduplicate" } as const;
  }

  // No resolver changes an answer, so the defensive deep copy can go.
  protected override cloneParsedBody<Result>(parsedBody: Result): Result {
    return parsedBody;
  }
}

const lists = listResolvers((path, { playground }: { playground: Playground }) => playground.read(path));

const server = new ApolloServer<{ playground: Playground }>({
  typeDefs,
  resolvers: {
    ...lists.types,
    Query: {
      runs: lists.runs,
      run: (_, { id }, { playground }) => playground.read(`runs/${encodeURIComponent(id)}`),
      usage: (_, _args, { playground }) => playground.read("usage"),
    },
  },
  plugins: [ApolloServerPluginCacheControlDisabled(), ApolloServerPluginUsageReportingDisabled()],
});

await startStandaloneServer(server, {
  listen: { host: "127.0.0.1", port: Number(PORT) },
  context: async ({ req }) => ({ playground: new Playground(req.headers.authorization ?? "") }),
});
