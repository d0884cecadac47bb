import { mergeSchemas } from "@graphql-tools/schema";
import { type Context, type Run, schema } from "sair-graphql";

/** Pass it to `createGateway` as `schema`. */
export const withOwnFields = mergeSchemas({
  schemas: [schema],
  typeDefs: `
    extend type Query { creditsLeft: String }
    extend type Run { solverLines: Int, goals: [String!] }`,
  resolvers: {
    Query: {
      async creditsLeft(_parent: unknown, _args: unknown, { loaders }: Context) {
        const { credits } = await loaders.usage();
        return `${credits.available} of ${credits.dailyAllowance}`;
      },
    },
    Run: {
      solverLines: {
        extensions: { cost: { needs: ["solver"] } },
        resolve: async (run: Run, _args: unknown, { loaders }: Context) =>
          (await loaders.solverCode(run)).trimEnd().split("\n").length,
      },
      goals: {
        extensions: { cost: { needs: ["problems"] } },
        resolve: async (run: Run, _args: unknown, { loaders }: Context) =>
          (await loaders.problems(run)).map((problem) => problem.rhsText),
      },
    },
  },
});
