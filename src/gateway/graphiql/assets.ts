import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import Negotiator from "negotiator";
import { VERSION } from "../../base/version.ts";

/**
 * A query on the page's own address, so the files are found under any prefix or mount.
 * It holds the version, so browsers can keep them for good.
 */
export const ASSETS_PATH = `?graphiql=${VERSION}-`;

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

export type LoadGraphiqlBuild = () => Promise<Record<Asset["part"], string>>;

/** The library's way, which bundlers can follow. */
const importBuild: LoadGraphiqlBuild = () => import("@graphql-yoga/render-graphiql/graphiql");

let compressed: Promise<Map<string, Buffer>> | undefined;
const encoded = new Map<string, Promise<Buffer>>();

async function compressAll(load: LoadGraphiqlBuild): Promise<Map<string, Buffer>> {
  const build = await load();
  const compressing = [...ASSETS.values()].map(
    async ({ part }) => [part, await promisify(gzip)(build[part])] as const,
  );
  return new Map(await Promise.all(compressing));
}

/** GraphiQL's offline build is 9 MB, so it is loaded and compressed only when a browser first asks. */
async function encode({ part }: Asset, isGzip: boolean, load: LoadGraphiqlBuild): Promise<Buffer> {
  compressed ??= compressAll(load);
  const bytes = (await compressed).get(part) as Buffer;
  return isGzip ? bytes : promisify(gunzip)(bytes);
}

/**
 * Undefined when the request is for no such file. It is compressed only if we write Node's response ourselves:
 * a host that is handed a `Response` may drop its Content-Encoding, as Next.js does.
 */
export function assetFor(
  request: Request,
  { search }: URL,
  isNodeResponse: boolean,
  load = importBuild,
): Promise<File> | undefined {
  const asset = (ASSETS as ReadonlyMap<string, Asset>).get(search.slice(ASSETS_PATH.length));
  if (!asset || !search.startsWith(ASSETS_PATH)) return undefined;
  const headers = { "accept-encoding": request.headers.get("accept-encoding") ?? undefined };
  const isGzip = isNodeResponse && new Negotiator({ headers }).encoding(["gzip"]) === "gzip";
  const variant = `${asset.part} ${isGzip}`;
  const bytes = encoded.get(variant) ?? encode(asset, isGzip, load);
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
