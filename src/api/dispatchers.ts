import { type Dispatcher, Pool } from "undici";

export interface ProxySettings {
  HTTPS_PROXY?: string;
  NO_PROXY?: string;
}

/** The connections to the API. */
export function dispatchersFor(apiUrl: URL, _proxy: ProxySettings): Record<"reads" | "writes", Dispatcher> {
  const ownDeadline = { headersTimeout: 0, bodyTimeout: 0 };
  return {
    reads: new Pool(apiUrl.origin, ownDeadline),
    // A kept-alive socket may close just as it is used. A read tries again; a write would be left in doubt.
    writes: new Pool(apiUrl.origin, { ...ownDeadline, pipelining: 0 }),
  };
}
