import type { ArgBuilder } from "@pothos/core";
import { badInput, type Fault } from "../base/fault.ts";
import { LIMITS } from "../limits/limits.ts";
import { builder, costs } from "./builder.ts";

const OFFSET_PREFIX = "offset:";

export interface Edge<Item> {
  node: Item;
  cursor: string | null;
}

interface PageInfo {
  hasNextPage: boolean;
  hasPreviousPage: boolean;
  startCursor: string | null;
  endCursor: string | null;
}

export interface Connection<Item> {
  edges: Edge<Item>[];
  pageInfo: PageInfo;
}

type Types = typeof builder.$inferSchemaTypes;
type EdgeRef<Item> = ReturnType<typeof builder.objectRef<Edge<Item>>>;

const PageInfoType = builder.objectRef<PageInfo>("PageInfo").implement({
  description:
    "Where a page stands in its list. Paging goes forward only, and a page may be shorter than `first`.",
  fields: (t) => ({
    hasNextPage: t.exposeBoolean("hasNextPage", {
      description: "Whether there is more. Go by this, not by length.",
    }),
    hasPreviousPage: t.exposeBoolean("hasPreviousPage", { description: "Whether `after` was given." }),
    startCursor: t.exposeString("startCursor", {
      nullable: true,
      description: "The first edge's cursor, so null unless that edge is also the last.",
    }),
    endCursor: t.exposeString("endCursor", {
      nullable: true,
      description: "Pass it as `after` for the next page. Null on the last page.",
    }),
  }),
});

/** Declares `<name>Edge` and `<name>Connection`. The caller adds the edge's `node`. */
export function connectionTypes<Item, Extra = unknown>(name: string, items: string) {
  const edge: EdgeRef<Item> = builder.objectRef<Edge<Item>>(`${name}Edge`);
  edge.implement({
    description: `One item in a page of ${items}.`,
    fields: (t) => ({
      cursor: t.string({
        nullable: true,
        description: "Only the last edge before another page has one.",
        resolve: ({ cursor }) => cursor,
      }),
    }),
  });
  const connection = builder.objectRef<Connection<Item> & Extra>(`${name}Connection`);
  connection.implement({
    description: `A page of ${items}.`,
    fields: (t) => ({
      edges: t.field({
        type: [edge as EdgeRef<unknown>],
        description: "The page's items, in the API's order.",
        extensions: costs({ items: (_, pageSize) => pageSize }),
        resolve: ({ edges }) => edges,
      }),
      pageInfo: t.field({
        type: PageInfoType,
        description: "How to go on.",
        resolve: ({ pageInfo }) => pageInfo,
      }),
    }),
  });
  return { edge, connection };
}

export interface PageArgs {
  first?: number | null;
  after?: string | null;
}

export function notACursor(): Fault {
  return badInput("`after` is not a cursor. Pass the `endCursor` of the page before.");
}

/** The arguments of a paged field. For its cost, a page is taken to hold at most `usualMax` items. */
export function paging(defaultSize: number, maxSize: number, usualMax: number) {
  function checked(args: PageArgs) {
    const [first, after] = [args.first ?? defaultSize, args.after || undefined];
    if (first < 1 || first > maxSize)
      throw badInput(`\`first\` must be from 1 to ${maxSize}, and is ${first}.`);
    if (after && (after.length > LIMITS.cursorLength || !after.isWellFormed())) throw notACursor();
    return { first, after };
  }

  return {
    args: (arg: ArgBuilder<Types>) => ({
      first: arg.int({
        defaultValue: defaultSize,
        description: `The most items to return, from 1 to ${maxSize}.`,
      }),
      after: arg.string({ description: "The `endCursor` of the page before." }),
    }),
    size: ({ first }: PageArgs) => Math.max(0, Math.min(first ?? defaultSize, usualMax)),
    checked,
    /** For a list that is read whole. It checks the arguments at once, and cuts the page once the list has come. */
    cutter(args: PageArgs) {
      const { first, after = `${OFFSET_PREFIX}0` } = checked(args);
      const start = after.startsWith(OFFSET_PREFIX) ? Number(after.slice(OFFSET_PREFIX.length)) : Number.NaN;
      if (!Number.isSafeInteger(start) || start < 0) throw notACursor();
      const end = start + first;
      return <Row, Item>(all: Row[], itemOf: (row: Row, index: number) => Item) =>
        connectionOf(
          all.slice(start, end).map((row, index) => itemOf(row, start + index)),
          end < all.length ? OFFSET_PREFIX + end : null,
          start > 0,
        );
    },
  };
}

export function connectionOf<Item>(
  items: Item[],
  endCursor: string | null,
  hasPreviousPage: boolean,
): Connection<Item> {
  const edges = items.map((node, index) => ({ node, cursor: index === items.length - 1 ? endCursor : null }));
  const startCursor = edges[0]?.cursor ?? null;
  return { edges, pageInfo: { hasNextPage: endCursor !== null, hasPreviousPage, startCursor, endCursor } };
}
