import { type DocumentNode, GraphQLError, getOperationAST } from "graphql";
import type { Plugin } from "graphql-yoga";

const blankless = <Value>(value: Value) => (value === "" ? undefined : value);

/** Takes parameters as real clients send them, where Yoga would refuse them or not say why. */
export function useLenientParams(): Plugin {
  return {
    onParams({ params: { query, operationName, variables, extensions }, setParams }) {
      if (!query && extensions?.persistedQuery) {
        // Apollo's and urql's links send the text when they get these very words.
        throw new GraphQLError("PersistedQueryNotSupported", {
          extensions: { code: "PERSISTED_QUERY_NOT_SUPPORTED" },
        });
      }
      setParams({
        query,
        operationName: blankless(operationName),
        variables: blankless(variables),
        extensions: blankless(extensions),
      });
    },
    onParse({ context }) {
      const name = context.params?.operationName;
      if (!name) return undefined;
      return ({ result }) => {
        if (result instanceof Error || getOperationAST(result as DocumentNode, name)) return;
        throw new GraphQLError(`The document has no operation named ${JSON.stringify(name)}.`, {
          extensions: { code: "OPERATION_RESOLUTION_FAILURE", http: { status: 400 } },
        });
      };
    },
  };
}
