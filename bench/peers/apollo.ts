/** Apollo Server with RESTDataSource, and without the plugins that this workload has no use for. */
import { RESTDataSource } from "@apollo/datasource-rest";
import { ApolloServer } from "@apollo/server";
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from "@apollo/server/plugin/disabled";
import { startStandaloneServer } from "@apollo/server/standalone";
import { PLAYGROUND_URL, PORT, typeDefs } from "./settings.ts";

class Playground extends RESTDataSource {
  override baseURL = `${PLAYGROUND_URL}/`;

  constructor(private readonly authorization: string) {
    super();
  }

  async read(path: string): Promise<unknown> {
    return (await this.get<{ data: unknown }>(path, { headers: { authorization: this.authorization } })).data;
  }

  // No resolver changes an answer, so the defensive deep copy can go.
  protected override cloneParsedBody<Result>(parsedBody: Result): Result {
    return parsedBody;
  }
}

const server = new ApolloServer<{ playground: Playground }>({
  typeDefs,
  resolvers: {
    Query: {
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
