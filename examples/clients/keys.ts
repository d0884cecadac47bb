import { parse, valueFromASTUntyped, visit } from "graphql";

type Fields = Record<string, unknown>;

/**
 * For caches that store an object without a key by its place in a list. When the order changes between two
 * queries, that would show one solver's name beside another's score.
 */
export function keyOf(object: Fields, type: string): string | undefined {
  const { id, solverId, span, problemId, run } = object as Record<string, string> & { run?: { id?: string } };
  if (type === "Solver") return solverId && `Solver:${span}:${solverId}`;
  if (type === "Problem") return problemId && `Problem:${problemId}`;
  if (type === "RunResult") return problemId && run?.id && `RunResult:${run.id}:${problemId}`;
  return id;
}

/** A solver's totals depend on the arguments of its report, so `keyOf` needs them. This notes them in the data. */
export function noteSpans(query: string, variables: Fields | undefined, data: unknown): void {
  if (!query.includes("solvers")) return;
  visit(parse(query), {
    Field({ name, alias, arguments: args = [] }) {
      const report = name.value === "solvers" && (data as Fields | null)?.[(alias ?? name).value];
      const span = args
        .map((arg) => `${arg.name.value}=${valueFromASTUntyped(arg.value, variables)}`)
        .sort()
        .join();
      for (const list of Object.values(report || {}))
        if (Array.isArray(list)) for (const solver of list) solver.span = span;
      // Only root fields matter.
      return false;
    },
  });
}
