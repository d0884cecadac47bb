import { assertObjectType, type GraphQLSchema } from "graphql";
import type { Plugin } from "graphql-yoga";
import type { Run } from "../../api/run.ts";
import type { ProblemSnapshot } from "../../api/run-shape.ts";
import { whenReady } from "../../base/maybe-promise.ts";
import { type RequestState, requestStateOf } from "../../gateway/request-state.ts";
import type { OperationState } from "../../loaders/operation-state.ts";
import { Splicer } from "./splicer.ts";

interface SplicingState extends RequestState {
  encoder: Splicer;
  loaderState: OperationState;
}

/**
 * Copies the two largest fields into an answer as JSON that is already encoded, which cuts the CPU for a whole Run
 * to about a third. Their resolvers return placeholders, so this can't run beside plugins that read results.
 */
export function useSplicing(): Plugin {
  function addSplicer({ context }: { context: unknown }): void {
    const state = requestStateOf(context);
    if (state) state.encoder = new Splicer();
  }
  return {
    onSchemaChange({ schema }) {
      replaceResolver<Run>(schema, "RunParams", "solverCode", (run, { encoder, loaderState }) =>
        whenReady(loaderState.runs.part(run.askedId, "solver"), (solver) =>
          typeof solver === "string" ? solver : encoder.placeholder(solver),
        ),
      );
      replaceResolver<ProblemSnapshot["proofPolicy"]>(
        schema,
        "ProofPolicy",
        "allowedDeclarationPrefixes",
        (policy, { encoder }) => encoder.listPlaceholder(policy.allowedDeclarationPrefixes),
      );
    },
    onExecute: addSplicer,
    onSubscribe: addSplicer,
  };
}

function replaceResolver<Source>(
  schema: GraphQLSchema,
  type: string,
  field: string,
  resolve: (source: Source, state: SplicingState) => unknown,
): void {
  Object.assign(assertObjectType(schema.getType(type)).getFields()[field] ?? {}, {
    resolve: (source: Source, _: unknown, context: unknown) =>
      resolve(source, requestStateOf(context) as SplicingState),
  });
}
