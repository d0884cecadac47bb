import { type DocumentNode, type ExecutionArgs, type ExecutionResult, getOperationAST } from "graphql";
import type { Plugin } from "graphql-yoga";
import { schema } from "../../schema/schema.ts";

/**
 * Takes a query whose document Yoga has already passed straight to `execute`. Its parse and validate hooks
 * would only find their own cached results, at a tenth of the cost of a small request.
 */
export function useKnownQueries(
  documents: { get(text: string): DocumentNode | undefined },
  execute: (args: ExecutionArgs) => Promise<ExecutionResult>,
): Plugin {
  const passed = new WeakSet<DocumentNode>();
  return {
    onExecute: ({ args }) => void passed.add(args.document),
    onParams({ params: { query = "", operationName, variables }, setParamsHandler }) {
      const document = documents.get(query);
      if (!document || !passed.has(document)) return;
      if (getOperationAST(document, operationName)?.operation !== "query") return;
      setParamsHandler(({ context }) =>
        execute({ schema, document, operationName, variableValues: variables, contextValue: context }),
      );
    },
  };
}
