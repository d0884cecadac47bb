import {
  type DocumentNode,
  type ExecutableDefinitionNode,
  GraphQLError,
  isExecutableDefinitionNode,
  Kind,
  type SelectionSetNode,
} from "graphql";

export interface Shape {
  /** Fields, spreads and inline fragments, with every spread expanded. */
  selections: number;
  /** Fields within fields, with every spread expanded. */
  depth: number;
}

/** Measures each definition in time linear in the document, however its fragments multiply. */
export function shapesOf(document: DocumentNode): Map<ExecutableDefinitionNode, Shape> {
  const definitions = document.definitions.filter(isExecutableDefinitionNode);
  const fragments = new Map(
    definitions.flatMap((node) =>
      node.kind === Kind.FRAGMENT_DEFINITION ? [[node.name.value, node] as const] : [],
    ),
  );
  const shapes = new Map<ExecutableDefinitionNode, Shape>();
  const begun = new Set<ExecutableDefinitionNode>();

  function ofDefinition(definition: ExecutableDefinitionNode | undefined): Shape {
    if (!definition) return ofSelections(undefined);
    const known = shapes.get(definition);
    if (known) return known;
    if (begun.has(definition)) {
      // Validation would say so too, but some of its rules take factorial time on a cycle.
      throw new GraphQLError(`Cannot spread fragment "${definition.name?.value}" within itself.`, {
        nodes: definition,
        extensions: { code: "GRAPHQL_VALIDATION_FAILED" },
      });
    }
    begun.add(definition);
    const shape = ofSelections(definition.selectionSet);
    shapes.set(definition, shape);
    return shape;
  }

  function ofSelections(set: SelectionSetNode | undefined): Shape {
    const shape = { selections: 0, depth: 0 };
    for (const selection of set?.selections ?? []) {
      const inner =
        selection.kind === Kind.FRAGMENT_SPREAD
          ? ofDefinition(fragments.get(selection.name.value))
          : ofSelections(selection.selectionSet);
      shape.selections += 1 + inner.selections;
      shape.depth = Math.max(shape.depth, inner.depth + (selection.kind === Kind.FIELD ? 1 : 0));
    }
    return shape;
  }

  definitions.forEach(ofDefinition);
  return shapes;
}
