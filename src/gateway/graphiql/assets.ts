import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import Negotiator from "negotiator";

const { version }: { version: string } = createRequire(import.meta.url)(
  "@graphql-yoga/render-graphiql/package.json",
);

/** The version is in the path, so browsers can keep what is under it for good. */
export const ASSETS_PATH = `/graphiql/${version}/`;

const SCRIPT = "text/javascript; charset=utf-8";
const ASSETS = new Map([
  ["graphiql.js", { part: "js", type: SCRIPT }],
  ["graphiql.css", { part: "css", type: "text/css; charset=utf-8" }],
  ["editorWorkerService.js", { part: "editorWorkerService", type: SCRIPT }],
  ["json.js", { part: "jsonWorker", type: SCRIPT }],
  ["graphql.js", { part: "graphqlWorker", type: SCRIPT }],
] as const);

type Asset = NonNullable<ReturnType<typeof ASSETS.get>>;

const encoded = new Map<string, Promise<Buffer>>();

/** GraphiQL's offline build is 9 MB, so it is loaded and compressed when a browser first asks. */
async function encode({ part }: Asset, isGzip: boolean): Promise<Buffer> {
  const text = (await import("@graphql-yoga/render-graphiql/graphiql"))[part];
  return isGzip ? promisify(gzip)(text) : Buffer.from(text);
}

/** Returns undefined when there is no such file. */
export function sendAsset(
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
  headers: OutgoingHttpHeaders,
): Promise<void> | undefined {
  const asset = (ASSETS as ReadonlyMap<string, Asset>).get(path.slice(ASSETS_PATH.length));
  if (!asset) return undefined;
  const isGzip = new Negotiator(request).encoding(["gzip"]) === "gzip";
  const variant = `${path} ${isGzip}`;
  const body = encoded.get(variant) ?? encode(asset, isGzip);
  encoded.set(variant, body);
  return body.then((bytes) => {
    response.writeHead(200, {
      ...headers,
      ...(isGzip && { "content-encoding": "gzip" }),
      "cache-control": "public, max-age=31536000, immutable",
      "content-length": bytes.length,
      "content-type": asset.type,
      vary: "Accept-Encoding",
    });
    response.end(bytes);
  });
}
