import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import type { GraphQLParams } from "graphql-yoga";
import { LIMITS } from "../../base/limits.ts";
import type { Exchanges, OpenExchange } from "../exchanges.ts";
import { acceptedBy } from "../media-types.ts";
import { badRequest, decode, decodedBytes, parseRequestJson, requestTooLarge } from "../request-json.ts";
import type { HttpPlugin } from "./use-http-exchange.ts";

/** A client may send the header twice, which arrives as a list. */
const CONTENT_TYPE = /^application\/(json|graphql\+json|graphql)\s*([;,]|$)/i;
/** What keeping one more chunk costs, however few its bytes. */
const CHUNK_BYTES = 256;

/** In place of Yoga's parsers, which take forms, replace bad UTF-8, and parse a body before it is measured. */
export function useRequestParser(exchanges: Exchanges): HttpPlugin {
  return {
    onRequestParse({ setRequestParser, serverContext: { exchange } }) {
      setRequestParser((request) => {
        const { json, framing } = acceptedBy(request);
        if (!json && !framing) {
          throw badRequest("Accept application/json, text/event-stream or multipart/mixed.", 406);
        }
        return request.method === "GET" ? paramsInUrl(request) : paramsInBody(request, exchange, exchanges);
      });
    },
  };
}

function paramsInUrl({ url }: Request): GraphQLParams {
  const given = [...new URL(url, "http://gateway").searchParams].filter(([, value]) => value);
  return Object.fromEntries(
    given.map(([name, value]) => [
      name,
      name === "variables" || name === "extensions"
        ? parseRequestJson(Buffer.from(value), `\`${name}\``)
        : value,
    ]),
  );
}

async function paramsInBody(request: Request, exchange: OpenExchange, exchanges: Exchanges) {
  const { headers, body } = request;
  const type = CONTENT_TYPE.exec(headers.get("content-type") ?? "")?.[1]?.toLowerCase();
  if (!type || !/^(identity)?$/i.test(headers.get("content-encoding") ?? "")) {
    throw badRequest('Send the operation as uncompressed JSON, with "Content-Type: application/json".', 415);
  }
  if (Number(headers.get("content-length")) > LIMITS.requestBytes) throw requestTooLarge();
  let stream = body && (body instanceof Readable ? body : Readable.fromWeb(body as ReadableStream));
  if (!stream || stream.readableEnded) {
    // A body parser or a plugin has read it, and the Request has what they found.
    if (stream) await finished(stream);
    stream = Readable.from([
      stream ? Buffer.from(await request.arrayBuffer()) : Buffer.from(await request.text()),
    ]);
  }
  const bytes = await readBody(stream, exchange, exchanges);
  exchange.requestMemory.set(decodedBytes(bytes));
  if (type === "graphql") return { query: decode(bytes, "The request body") };
  const params = parseRequestJson(bytes, "The request body");
  if (typeof params === "object" && params !== null && !Array.isArray(params)) return params;
  throw badRequest('The request body must be one object, such as {"query": "…"}. Batches are not supported.');
}

function readBody(body: Readable, exchange: OpenExchange, exchanges: Exchanges): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let room: Promise<unknown> | undefined;
    // The rest of a refused body is read and dropped: closing on it would reset the socket and lose our answer.
    const refuse = (reason: Error) => {
      body.off("data", collect).resume();
      chunks.length = 0;
      reject(reason);
    };
    const collect = (chunk: Buffer) => {
      size += chunk.length;
      if (size > LIMITS.requestBytes) return refuse(requestTooLarge());
      const held = size + chunks.push(chunk) * CHUNK_BYTES;
      room = exchanges.receive(exchange.requestMemory, held)?.then(() => body.resume(), refuse);
      if (room) body.pause();
    };
    const finish = () =>
      resolve(chunks.length === 1 ? (chunks.pop() as Buffer) : Buffer.concat(chunks.splice(0)));
    body
      .on("data", collect)
      .on("end", () => (room ? room.then(finish) : finish()))
      .on("error", () => refuse(badRequest("The request body broke off.")));
    exchange.cancellation.onCancel((reason) => body.readableEnded || refuse(reason));
  });
}
