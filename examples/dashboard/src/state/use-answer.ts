import { useEffect, useEffectEvent, useReducer, useState } from "react";
import { type GatewayError, type Response, useGateway } from "../gateway.ts";
import type { TypedDocumentString } from "../generated/graphql.ts";
import { useLag } from "./lag.ts";

export interface Answer<Data> {
  /** The last data that came. A failure leaves it in place. */
  data?: Data;
  /** When that data came. */
  readAt?: number;
  /** Those of the last response, whether it failed in whole or in part. */
  errors?: readonly GatewayError[];
  /** Since when `data` has not been updated, after a failure. Only new data clears it. */
  staleSince?: number;
  isLoading: boolean;
  hasEnded?: boolean;
  retry(): void;
}

interface Options<Data> {
  onData?(data: Data, errors: Answer<Data>["errors"]): void;
  /** When this changes, the operation is sent again. The old data stays until the answer comes. */
  version?: unknown;
}

interface State<Data> extends Omit<Answer<Data>, "retry"> {
  request?: string;
  failures?: number;
}

const CLOSED: GatewayError = {
  message: "The gateway closed the connection.",
  extensions: { retryable: true },
};

/** A try costs an API call, so the wait doubles from 15 seconds to a quarter of an hour. */
function retryDelay(failures: number, retryAt: string | undefined): number {
  const backOff = Math.min(15_000 * 2 ** (failures - 1), 900_000);
  return Math.max(backOff, retryAt ? Date.parse(retryAt) - Date.now() : 0);
}

/** Runs a query or follows a subscription, and tries again after a passing fault. Null variables pause it. */
export function useAnswer<Data extends object, Variables>(
  query: TypedDocumentString<Data, Variables>,
  variables: NoInfer<Variables> | null,
  { onData, version }: Options<NoInfer<Data>> = {},
): Answer<Data> {
  const { socket } = useGateway();
  const request = variables === null ? undefined : JSON.stringify({ query, variables });
  const [state, setState] = useState<State<Data>>({ isLoading: false });
  const [attempt, retry] = useReducer((attempts: number) => attempts + 1, 0);
  const tell = useEffectEvent((data: Data, errors: Answer<Data>["errors"]) => onData?.(data, errors));

  useEffect(() => {
    if (!request) return setState({ isLoading: false });
    let heardAt = Date.now();
    const goStale = () => {
      const since = heardAt;
      setState((old) => ({ ...old, staleSince: old.staleSince ?? since }));
    };
    const receive = ({ data, errors }: Response<Data>) => {
      const failuresAfter = (old: State<Data>) => (errors ? (old.failures ?? 0) + 1 : 0);
      if (!data || (errors && Object.values(data).every((field) => field === null))) {
        goStale();
        return setState((old) => ({ ...old, errors, isLoading: false, failures: failuresAfter(old) }));
      }
      const readAt = Date.now();
      setState((old) => ({ request, data, readAt, errors, isLoading: false, failures: failuresAfter(old) }));
      tell(data, errors);
    };
    const listeners = [
      socket.on("message", () => {
        heardAt = Date.now();
      }),
      socket.on("closed", goStale),
    ];
    let isFollowed = true;
    const end = () => {
      for (const stop of listeners) stop();
      if (isFollowed) setState((old) => ({ ...old, hasEnded: true }));
    };
    setState((old) => ({ ...(old.request === request && old), request, isLoading: true, hasEnded: false }));
    const unsubscribe = socket.subscribe<Data>(JSON.parse(request), {
      next: (response) => receive(response as Response<Data>),
      error(error) {
        receive({ errors: Array.isArray(error) ? error : [CLOSED] });
        end();
      },
      complete: end,
    });
    return () => {
      isFollowed = false;
      end();
      unsubscribe();
    };
  }, [socket, request, version, attempt]);

  const current: State<Data> = request && state.request === request ? state : { isLoading: !!request };
  const { failures, errors, isLoading, hasEnded } = current;
  // An open subscription recovers by itself. Only an operation that ended with an error is sent again.
  useEffect(() => {
    const { retryable, retryAt } = errors?.[0]?.extensions ?? {};
    if (!failures || !retryable || !hasEnded) return;
    const timer = setTimeout(retry, retryDelay(failures, retryAt));
    return () => clearTimeout(timer);
  }, [failures, errors, hasEnded]);

  useLag(errors ? "failed" : isLoading ? "reading" : undefined);
  return { ...current, retry };
}
