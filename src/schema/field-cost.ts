import type { FieldNode } from "graphql";

export type Selected = ReadonlyMap<string, readonly FieldNode[]>;
type Args = Record<string, unknown>;

/** What selecting a field costs, declared beside the field and added up before an operation runs. */
export interface FieldCost {
  /** Whether each value takes an API call. */
  call?: true | ((selected: Selected) => boolean);
  /** How many values the field holds, when it is a list of objects. */
  items?: (args: Args, pageSize: number) => number;
  /** On a connection: how many edges it holds. */
  pageSize?: (args: Args) => number;
  /** The size of a leaf that is much more than a number or a name. */
  bytes?: number;
  /** The field needs a Run's solver or problems. */
  bulk?: true;
}

declare module "graphql" {
  interface GraphQLFieldExtensions<_TSource, _TContext, _TArgs> {
    cost?: FieldCost;
  }
}

export const USUAL_PROBLEMS_PER_RUN = 100;
export const USUAL_SOLVER_BYTES = 500_000;

export function costs(cost: FieldCost): { cost: FieldCost } {
  return { cost };
}
