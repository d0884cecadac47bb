import type { IncomingMessage } from "node:http";
import type { GraphQLParams } from "graphql-yoga";
import type { Cancellation } from "../base/cancellation.ts";
import { type Claim, overloaded } from "../base/capacity.ts";
import { LIMITS } from "../base/limits.ts";
import { badRequest, parseRequestJson, requestTooLarge } from "./request-json.ts";

const JSON_CONTENT_TYPE = /^application\/json\s*(;|$)/i;

/** An operation's parameters, from a GET's query string or a POST's body. Yoga checks their types. */
export async function readParams(
  request: IncomingMessage,
  memory: Claim,
  cancellation: Cancellation,
): Promise<GraphQLParams> {
  if (request.method === "GET") return paramsInUrl(request.url ?? "");
  if (request.method !== "POST") throw badRequest("Send a GET or a POST.", 405);
  if (!JSON_CONTENT_TYPE.test(request.headers["content-type"] ?? "")) {
    throw badRequest('Send the operation as JSON, with "Content-Type: application/json".', 415);
  }
  const params = parseRequestJson(await readBody(request, memory, cancellation), "The request body");
  if (typeof params === "object" && params !== null && !Array.isArray(params)) return params;
  throw badRequest('The request body must be one object, such as {"query": "…"}. Batches are not supported.');
}

function paramsInUrl(url: string): GraphQLParams {
  const search = new URL(url, "http://gateway").searchParams;
  const text = (name: string) => [name, search.get(name) || undefined];
  const json = (name: string) => {
    const value = search.get(name);
    return [name, value ? parseRequestJson(Buffer.from(value), `\`${name}\``) : undefined];
  };
  return Object.fromEntries([
    ...["query", "operationName", "documentId"].map(text),
    ...["variables", "extensions"].map(json),
  ]);
}

function readBody(request: IncomingMessage, memory: Claim, cancellation: Cancellation): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > LIMITS.requestBytes) throw requestTooLarge();
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    // The rest of a refused body is read and dropped: closing on it would reset the socket and lose our answer.
    const refuse = (reason: Error) => {
      request.off("data", collect);
      chunks.length = 0;
      reject(reason);
    };
    const collect = (chunk: Buffer) => {
      if (size + chunk.length > LIMITS.requestBytes) return refuse(requestTooLarge());
      if (!memory.tryAdd(chunk.length)) return refuse(overloaded());
      size += chunk.length;
      chunks.push(chunk);
    };
    request.on("data", collect).on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    cancellation.onCancel((reason) => {
      if (!request.readableEnded) refuse(reason);
    });
  });
}
