import { assertObjectType, type GraphQLFieldResolver, type GraphQLSchema } from "graphql";
import type { Run } from "../api/run.ts";
import type { ProblemSnapshot } from "../api/run-shape.ts";
import { whenReady } from "../base/maybe-promise.ts";
import type { OperationState } from "../loaders/operation-state.ts";
import type { Splicer } from "./splicer.ts";

interface SplicingContext {
  exchange: { splicer: Splicer; state: OperationState };
}

/** Makes the two largest fields answer with stand-ins, which the splicer replaces with JSON that is already encoded. */
export function spliceLargeFields(schema: GraphQLSchema): GraphQLSchema {
  function replace<Source>(
    type: string,
    field: string,
    resolve: GraphQLFieldResolver<Source, SplicingContext>,
  ) {
    Object.assign(assertObjectType(schema.getType(type)).getFields()[field] ?? {}, { resolve });
  }
  replace<Run>("RunParams", "solverCode", (run, _, { exchange: { splicer, state } }) =>
    whenReady(state.runs.part(run.askedId, "solver"), (solver) =>
      typeof solver === "string" ? solver : splicer.standIn(solver),
    ),
  );
  replace<ProblemSnapshot["proofPolicy"]>(
    "ProofPolicy",
    "allowedDeclarationPrefixes",
    (policy, _, { exchange }) => exchange.splicer.standInForList(policy.allowedDeclarationPrefixes),
  );
  return schema;
}
