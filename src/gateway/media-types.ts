import { LRUCache } from "lru-cache";
import Negotiator from "negotiator";

export const PLAIN_JSON = "application/json; charset=utf-8";
const GRAPHQL_JSON = "application/graphql-response+json; charset=utf-8";

/** How results are written into a streamed HTTP answer. */
export interface Framing {
  contentType: string;
  opening: string;
  heartbeat: string;
  /** What goes around the JSON of each result. */
  before: string;
  after: string;
  closing: string;
}

const serverSentEvents: Framing = {
  contentType: "text/event-stream; charset=utf-8",
  opening: ":\n\n",
  heartbeat: ":\n\n",
  before: "event: next\ndata: ",
  after: "\n\n",
  closing: "event: complete\ndata:\n\n",
};

// A part ends with the next boundary, because a client can't deliver it before it has seen one.
const BOUNDARY = "\r\n--graphql";
const PART = "\r\nContent-Type: application/json\r\n\r\n";

const apolloMultipart: Framing = {
  contentType: 'multipart/mixed; boundary="graphql"; subscriptionSpec="1.0"',
  opening: `${BOUNDARY}${PART}{}${BOUNDARY}`,
  heartbeat: `${PART}{}${BOUNDARY}`,
  before: `${PART}{"payload":`,
  after: `}${BOUNDARY}`,
  closing: "--\r\n",
};

const FRAMINGS = [serverSentEvents, apolloMultipart];

/** The best of each kind of answer that a client accepts. */
export interface Accepted {
  json: string | undefined;
  framing: Framing | undefined;
  prefersHtml: boolean;
}

/** Clients send the same few headers, so each is parsed once. */
const negotiated = new LRUCache<string, Accepted>({
  max: 100,
  maxSize: 20_000,
  sizeCalculation: (_, accept) => accept.length,
  memoMethod(accept) {
    const negotiator = new Negotiator({ headers: { accept } });
    const streamType = negotiator.mediaType(FRAMINGS.map(({ contentType }) => contentType));
    return {
      json: negotiator.mediaType([PLAIN_JSON, GRAPHQL_JSON]),
      framing: FRAMINGS.find(({ contentType }) => contentType === streamType),
      prefersHtml: negotiator.mediaType([PLAIN_JSON, "text/html"]) === "text/html",
    };
  },
});

export function acceptedBy({ headers }: Request): Accepted {
  return negotiated.memo(headers.get("accept") || "*/*");
}
