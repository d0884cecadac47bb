import type { ArgBuilder, ObjectRef } from "@pothos/core";
import type { z } from "zod";
import { badInput, type Fault } from "../base/fault.ts";
import { whenReady } from "../base/maybe-promise.ts";
import { LIMITS } from "../limits/limits.ts";
import { builder, costs } from "./builder.ts";

const OFFSET_PREFIX = "offset:";
export const NODES = "The same items as in `edges`, without the cursors.";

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
  nodes: Item[];
  pageInfo: PageInfo;
}

type Types = typeof builder.$inferSchemaTypes;
type Ref<Shape> = ObjectRef<Types, Shape>;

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

/** Declares `<name>Edge` and `<name>Connection`. The caller adds `node` and `nodes`. */
export function connectionTypes<Item, Extra = unknown>(name: string, items: string) {
  const edge = builder.objectRef<Edge<Item>>(`${name}Edge`);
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
        type: [edge as Ref<Edge<unknown>>],
        description: "The page's items, with their cursors.",
        extensions: costs({ items: (_, pageSize) => pageSize }),
        resolve: ({ nodes, pageInfo: { endCursor } }, _, { loaders }, info) =>
          whenReady(loaders.withinLimit(info, nodes), () =>
            nodes.map((node, index) => ({ node, cursor: index === nodes.length - 1 ? endCursor : null })),
          ),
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

/** A connection whose items are all at hand, and can be counted. */
export function listConnectionType<Item>(
  name: string,
  type: Ref<Item>,
  words: { item: string; totalCount: string },
) {
  const { edge, connection } = connectionTypes<Item, { totalCount: number }>(name, `${words.item}s`);
  const itemType = type as Ref<unknown>;
  builder.objectField(edge, "node", (t) =>
    t.field({ type: itemType, description: `The ${words.item}.`, resolve: ({ node }) => node }),
  );
  builder.objectFields(connection, (t) => ({
    nodes: t.field({
      type: [itemType],
      description: NODES,
      extensions: costs({ items: (_, pageSize) => pageSize }),
      resolve: ({ nodes }, _, { loaders }, info) => loaders.withinLimit(info, nodes),
    }),
    totalCount: t.int({ description: words.totalCount, resolve: ({ totalCount }) => totalCount }),
  }));
  return connection;
}

export interface PageArgs {
  first?: number | null;
  after?: string | null;
}

function notACursor(): Fault {
  return badInput("`after` is not a cursor. Pass the `endCursor` of the page before.");
}

export function encodeCursor(prefix: string, place: unknown): string {
  return prefix + Buffer.from(JSON.stringify(place)).toString("base64url");
}

export function decodeCursor<Place>(prefix: string, cursor: string, shape: z.ZodType<Place>): Place {
  try {
    const encoded = cursor.startsWith(prefix) ? cursor.slice(prefix.length) : "";
    return shape.parse(JSON.parse(Buffer.from(encoded, "base64url").toString()));
  } catch {
    throw notACursor();
  }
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
      // A cursor is a place in the whole list, so that items that stop matching between two pages shift nothing.
      return <Item>(all: Item[], isKept?: (item: Item, index: number) => boolean) => {
        const page: Item[] = [];
        for (let index = start; index < all.length; index++) {
          if (isKept?.(all[index] as Item, index) === false) continue;
          if (page.length === first) return connectionOf(page, OFFSET_PREFIX + index, start > 0);
          page.push(all[index] as Item);
        }
        return connectionOf(page, null, start > 0);
      };
    },
  };
}

export function connectionOf<Item>(
  nodes: Item[],
  endCursor: string | null,
  hasPreviousPage: boolean,
): Connection<Item> {
  const startCursor = nodes.length === 1 ? endCursor : null;
  return { nodes, pageInfo: { hasNextPage: endCursor !== null, hasPreviousPage, startCursor, endCursor } };
}
