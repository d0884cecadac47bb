/** What an operation selects. graphql-js has these too, but privately, and in another form in each major version. */
import {
  type DirectiveNode,
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLObjectType,
  type GraphQLSchema,
  isAbstractType,
  Kind,
  type NamedTypeNode,
  type SelectionNode,
  type SelectionSetNode,
  valueFromASTUntyped,
} from "graphql";
import { badInput } from "../base/fault.ts";

/** Fields by response key. A key that is selected several times has several nodes. */
export type Selected = Map<string, [FieldNode, ...FieldNode[]]>;

export class Selections {
  readonly fragments = new Map<string, FragmentDefinitionNode>();

  constructor(
    private readonly schema: GraphQLSchema,
    document: DocumentNode,
    private readonly variables: Record<string, unknown>,
  ) {
    for (const node of document.definitions) {
      if (node.kind === Kind.FRAGMENT_DEFINITION) this.fragments.set(node.name.value, node);
    }
  }

  /** The arguments as they were given, without the schema's defaults. */
  argsOf(node: FieldNode | DirectiveNode): Record<string, unknown> {
    const given = node.arguments ?? [];
    return Object.fromEntries(
      given.map((arg) => [arg.name.value, valueFromASTUntyped(arg.value, this.variables)]),
    );
  }

  /** The fields that `parents` select on an object of this type, through fragments, `@skip` and `@include`. */
  fieldsOf(type: GraphQLObjectType, parents: readonly { selectionSet?: SelectionSetNode }[]): Selected {
    const selected: Selected = new Map();
    const visited = new Set<unknown>();
    const visit = (set: SelectionSetNode | undefined) => {
      for (const node of set?.selections ?? []) {
        if (this.#isSkipped(node)) continue;
        if (node.kind === Kind.FIELD) {
          const key = (node.alias ?? node.name).value;
          if (!selected.get(key)?.push(node)) selected.set(key, [node]);
          continue;
        }
        const fragment = node.kind === Kind.FRAGMENT_SPREAD ? this.fragments.get(node.name.value) : node;
        if (visited.has(fragment) || !this.#applies(fragment?.typeCondition, type)) continue;
        visited.add(fragment);
        visit(fragment?.selectionSet);
      }
    };
    for (const { selectionSet } of parents) visit(selectionSet);
    return selected;
  }

  #isSkipped({ directives = [] }: SelectionNode): boolean {
    const skips = directives.map((directive) => {
      const name = directive.name.value;
      if (name !== "skip" && name !== "include") return false;
      const condition = this.argsOf(directive).if;
      // Validation lets a variable with a default through, and it can still be given as null.
      if (condition === null) throw badInput(`The \`if\` of \`@${name}\` must not be null.`);
      return condition === (name === "skip");
    });
    return skips.includes(true);
  }

  #applies(condition: NamedTypeNode | undefined, type: GraphQLObjectType): boolean {
    const wanted = condition ? this.schema.getType(condition.name.value) : type;
    return wanted === type || (isAbstractType(wanted) && this.schema.isSubType(wanted, type));
  }
}
