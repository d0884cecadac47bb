import { mergeSchemas } from "graphql-yoga";
import { type Context, schema } from "sair-graphql";

/** Pass it to `createGateway` as `schema`. */
export const withCreditsLeft = mergeSchemas({
  schemas: [schema],
  typeDefs: "extend type Query { creditsLeft: String }",
  resolvers: {
    Query: {
      async creditsLeft(_parent: unknown, _args: unknown, { loaders }: Context) {
        const { credits } = await loaders.usage();
        return `${credits.available} of ${credits.dailyAllowance}`;
      },
    },
  },
});
