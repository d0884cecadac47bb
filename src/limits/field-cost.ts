import type { GraphQLResolveInfo } from "graphql";

type Args = Record<string, unknown>;

/** What must be read of a Run. */
export type Need =
  | "summary"
  | "solver"
  | "problems"
  | "problemIds"
  | "results"
  // What became of each problem. That takes the results, unless the summary says it.
  | "outcomes"
  // The results on either side of a comparison, and not only how they differ.
  | "comparedResults";

/**
 * What selecting a field costs, declared beside the field and added up before an operation runs. A field whose
 * type is Run counts as a call without it. A field that leaves it out still works, and is held to the limit
 * on calls as it makes them.
 */
export interface FieldCost<Loaders = unknown> {
  /** The API calls that it makes. */
  calls?: number;
  /** What it loads of the Run above it. That is then read with the Run, and not in a call after it. */
  needs?: Need[];
  /** A read that takes only its arguments. A query starts it at once, and not when the field's parent has come. */
  headStart?(args: Args, loaders: Loaders, needs: ReadonlySet<Need>): Promise<unknown>;
  /** How many values it holds, when it is a list of objects. */
  items?: (args: Args, pageSize: number) => number;
  /** On a connection: how many items it holds. */
  pageSize?: (args: Args) => number;
  /** The size of a value that is much more than a number or a name, whatever is selected of it. */
  bytes?: number;
  /** For a field that takes CPU and no call. It counts as this many bytes of the answer, which bounds its aliases. */
  work?: number;
  /** On a Run that comes from a list, which has given its id already. */
  isListed?: true;
  /** On a Run that the operation has read already, with its results. */
  isLoaded?: true;
  /**
   * It goes through the history, most of which may be archived, so no call in or below it is counted ahead. Nor is
   * any list with `items`: its resolver passes it through `loaders.withinLimit`, once its real length is known.
   */
  isScan?: true;
}

declare module "graphql" {
  interface GraphQLFieldExtensions<_TSource, _TContext, _TArgs> {
    cost?: FieldCost;
  }
}

export const USUAL_PROBLEMS_PER_RUN = 100;
export const USUAL_SOLVER_BYTES = 500_000;
export const USUAL_ID_BYTES = 24;

/**
 * What each field's selections need, by response key. Resolvers look ahead here and never in `info.fieldNodes`,
 * where compiled execution also lists what `@skip` leaves out.
 */
export interface Plan {
  needs: Set<Need>;
  fields: Map<string, Plan>;
  /** On a list in a scan: the estimated size of one item, without the lists in it. */
  itemBytes?: number;
}

export const JUST_THE_SUMMARY: ReadonlySet<Need> = new Set(["summary"]);

export function planAt(root: Plan, path: GraphQLResolveInfo["path"] | undefined): Plan | undefined {
  if (!path) return root;
  const parent = planAt(root, path.prev);
  return typeof path.key === "number" ? parent : parent?.fields.get(path.key);
}
