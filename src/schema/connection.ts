import type { ArgBuilder } from "@pothos/core";
import type { Page, PageRequest } from "../api/pages.ts";
import { badInput } from "../base/fault.ts";
import { builder } from "./builder.ts";
import { costs } from "./field-cost.ts";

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
      description: "Whether the API has more. Go by this, not by length.",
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
        description: "The API has a cursor for each page, so only the last edge before another page has one.",
        resolve: ({ cursor }) => cursor,
      }),
    }),
  });
  const connection = builder.objectRef<Connection<Item> & Extra>(`${name}Connection`);
  connection.implement({
    description: `A page of ${items}, from one API call.`,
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

interface PageArgs {
  first?: number | null;
  after?: string | null;
}

/** The arguments and the cost of a paged field. It is taken to hold at most `usualMax` items. */
export function paging(defaultSize: number, maxSize: number, usualMax: number) {
  return {
    args: (arg: ArgBuilder<Types>) => ({
      first: arg.int({
        defaultValue: defaultSize,
        description: `The most items to return, from 1 to ${maxSize}.`,
      }),
      after: arg.string({ description: "The `endCursor` of the page before." }),
    }),
    extensions: costs({
      call: true,
      pageSize: ({ first }: PageArgs) => Math.max(0, Math.min(first ?? defaultSize, usualMax)),
    }),
    async connection<Item>(args: PageArgs, load: (page: PageRequest) => Promise<Page<Item>>) {
      const limit = args.first ?? defaultSize;
      if (limit < 1 || limit > maxSize)
        throw badInput(`\`first\` must be from 1 to ${maxSize}, and is ${limit}.`);
      const cursor = args.after || undefined;
      return connectionOf(await load({ limit, cursor }), cursor !== undefined);
    },
  };
}

function connectionOf<Item>({ items, nextCursor }: Page<Item>, hasPreviousPage: boolean): Connection<Item> {
  const edges = items.map((node, index) => ({
    node,
    cursor: index === items.length - 1 ? nextCursor : null,
  }));
  const startCursor = edges[0]?.cursor ?? null;
  return {
    edges,
    pageInfo: { hasNextPage: nextCursor !== null, hasPreviousPage, startCursor, endCursor: nextCursor },
  };
}
