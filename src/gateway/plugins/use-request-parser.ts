import type { GraphQLParams } from "graphql-yoga";
import { readBody } from "../http/request-body.ts";
import { acceptedBy } from "../media-types.ts";
import { badRequest, decode, decodedBytes, parseRequestJson } from "../request-json.ts";
import { REQUEST_STATE, type RequestState } from "../request-state.ts";
import type { HttpPlugin } from "./use-request-state.ts";

/** A client may send the header twice, which arrives as a list. */
const CONTENT_TYPE = /^application\/(json|graphql\+json|graphql)\s*([;,]|$)/i;

/** Replaces Yoga's parsers, which accept forms, replace bad UTF-8, and parse a body before it is measured. */
export function useRequestParser(): HttpPlugin {
  return {
    onRequestParse({ setRequestParser, serverContext }) {
      setRequestParser((request) => {
        const { json, framing } = acceptedBy(request);
        if (!json && !framing) {
          throw badRequest("Accept application/json, text/event-stream or multipart/mixed.", 406);
        }
        return request.method === "GET"
          ? paramsInUrl(request)
          : paramsInBody(request, serverContext[REQUEST_STATE]);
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

async function paramsInBody(request: Request, state: RequestState) {
  const { headers } = request;
  const type = CONTENT_TYPE.exec(headers.get("content-type") ?? "")?.[1]?.toLowerCase();
  if (!type || !/^(identity)?$/i.test(headers.get("content-encoding") ?? "")) {
    throw badRequest('Send the operation as uncompressed JSON, with "Content-Type: application/json".', 415);
  }
  const bytes = await readBody(request, state);
  state.claims.body.set(decodedBytes(bytes));
  if (type === "graphql") return { query: decode(bytes, "The request body") };
  const params = parseRequestJson(bytes, "The request body");
  if (typeof params === "object" && params !== null && !Array.isArray(params)) return params;
  throw badRequest('The request body must be one object, such as {"query": "…"}. Batches are not supported.');
}
