import type { Client } from "graphql-ws";
import { createContext, use } from "react";
import type { TypedDocumentString } from "./generated/graphql.ts";

export interface Gateway {
  url: string;
  key: string;
  /** Carries every query and subscription, and sends them again after a reconnect. */
  socket: Client;
  /** Opens a new socket, so that everything on the page is read again. */
  refresh(): void;
}

export interface GatewayError {
  message: string;
  path?: readonly (string | number)[];
  extensions?: { code?: string; retryable?: boolean; retryAt?: string };
}

export interface Response<Data> {
  data?: Data | null;
  errors?: readonly GatewayError[];
}

export const GatewayContext = createContext<Gateway | undefined>(undefined);

export function useGateway(): Gateway {
  const gateway = use(GatewayContext);
  if (!gateway) throw new Error("useGateway needs a GatewayContext above it.");
  return gateway;
}

const POST_TIMEOUT_MS = 120_000;

/** One request, never repeated. A broken connection or a proxy's error page gives an error with no code. */
export async function post<Data, Variables>(
  { url, key }: Gateway,
  query: TypedDocumentString<Data, Variables>,
  variables: Variables,
): Promise<Response<Data>> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify({ query, variables }),
      signal: AbortSignal.timeout(POST_TIMEOUT_MS),
    });
    const body: Response<Data> = await response.json();
    if (body.data || body.errors?.length) return body;
  } catch {}
  return { errors: [{ message: "No answer came from the gateway." }] };
}

/** The error of the field at this path, or of something inside it. */
export function errorAt(errors: readonly GatewayError[] | undefined, ...path: (string | number)[]) {
  return errors?.find((error) => path.every((step, depth) => error.path?.[depth] === step));
}
