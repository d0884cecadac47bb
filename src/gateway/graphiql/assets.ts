import { createRequire } from "node:module";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import Negotiator from "negotiator";

const { version }: { version: string } = createRequire(import.meta.url)(
  "@graphql-yoga/render-graphiql/package.json",
);

/**
 * A query on the page's own address, so the files are found under any prefix or mount.
 * It holds the version, so browsers can keep them for good.
 */
export const ASSETS_PATH = `?graphiql=${version}-`;

export interface File {
  body: string | Buffer;
  headers: Record<string, string>;
}

const SCRIPT = "text/javascript; charset=utf-8";
const ASSETS = new Map([
  ["graphiql.js", { part: "js", type: SCRIPT }],
  ["graphiql.css", { part: "css", type: "text/css; charset=utf-8" }],
  ["editorWorkerService.js", { part: "editorWorkerService", type: SCRIPT }],
  ["json.js", { part: "jsonWorker", type: SCRIPT }],
  ["graphql.js", { part: "graphqlWorker", type: SCRIPT }],
] as const);

type Asset = NonNullable<ReturnType<typeof ASSETS.get>>;

let loading: Promise<Map<string, Buffer>> | undefined;

/**
 * GraphiQL's offline build is 9 MB, so it is loaded and compressed when a browser first asks. It is required and
 * then forgotten, because an imported module would hold four times that for good.
 */
async function loadCompressed(): Promise<Map<string, Buffer>> {
  const require = createRequire(import.meta.url);
  const path = require.resolve("@graphql-yoga/render-graphiql/graphiql");
  const texts: Record<Asset["part"], string> = require(path);
  delete require.cache[path];
  const compressing = [...ASSETS.values()].map(
    async ({ part }) => [part, await promisify(gzip)(texts[part])] as const,
  );
  return new Map(await Promise.all(compressing));
}

const encoded = new Map<string, Promise<Buffer>>();

async function encode({ part }: Asset, isGzip: boolean): Promise<Buffer> {
  loading ??= loadCompressed();
  const compressed = (await loading).get(part) as Buffer;
  return isGzip ? compressed : promisify(gunzip)(compressed);
}

/** Undefined when the request is for no such file. */
export function assetFor(request: Request, { search }: URL): Promise<File> | undefined {
  const asset = (ASSETS as ReadonlyMap<string, Asset>).get(search.slice(ASSETS_PATH.length));
  if (!asset || !search.startsWith(ASSETS_PATH)) return undefined;
  const headers = { "accept-encoding": request.headers.get("accept-encoding") ?? undefined };
  const isGzip = new Negotiator({ headers }).encoding(["gzip"]) === "gzip";
  const variant = `${asset.part} ${isGzip}`;
  const bytes = encoded.get(variant) ?? encode(asset, isGzip);
  encoded.set(variant, bytes);
  return bytes.then((body) => ({
    body,
    headers: {
      ...(isGzip && { "content-encoding": "gzip" }),
      "cache-control": "public, max-age=31536000, immutable",
      "content-type": asset.type,
      vary: "Accept-Encoding",
    },
  }));
}
