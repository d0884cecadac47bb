import { useEffect, useEffectEvent, useReducer, useState } from "react";
import { type GatewayError, type Response, useGateway } from "../gateway.ts";
import type { TypedDocumentString } from "../generated/graphql.ts";

export interface Answer<Data> {
  /** The last data that came. A failure leaves it in place. */
  data?: Data;
  /** Those of the last response, whether it failed in whole or in part. */
  errors?: readonly GatewayError[];
  /** Since when `data` has not been kept up. Only new data clears it. */
  staleSince?: number;
  isLoading: boolean;
  retry(): void;
}

type State<Data> = Omit<Answer<Data>, "retry"> & { request?: string; failures?: number };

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
  onData?: (data: Data, errors: Answer<Data>["errors"]) => void,
): Answer<Data> {
  const { socket } = useGateway();
  const request = variables === null ? undefined : JSON.stringify({ query, variables });
  const [state, setState] = useState<State<Data>>({ isLoading: false });
  const [attempt, retry] = useReducer((attempts: number) => attempts + 1, 0);
  const tell = useEffectEvent((data: Data, errors: Answer<Data>["errors"]) => onData?.(data, errors));

  useEffect(() => {
    if (!request) return;
    let heardAt = Date.now();
    const goStale = (change?: (old: State<Data>) => Partial<State<Data>>) => {
      const since = heardAt;
      setState((old) => ({ ...old, staleSince: old.staleSince ?? since, ...change?.(old) }));
    };
    const receive = ({ data, errors }: Response<Data>) => {
      if (!data || (errors && Object.values(data).every((field) => field === null)))
        return goStale(({ failures = 0 }) => ({ errors, isLoading: false, failures: failures + 1 }));
      setState({ request, data, errors, isLoading: false });
      tell(data, errors);
    };
    const listeners = [
      socket.on("message", () => {
        heardAt = Date.now();
      }),
      socket.on("closed", () => goStale()),
    ];
    const stopListening = () => {
      for (const stop of listeners) stop();
    };
    setState((old) => ({ ...(old.request === request && old), request, isLoading: true }));
    const unsubscribe = socket.subscribe<Data>(JSON.parse(request), {
      next: (response) => receive(response as Response<Data>),
      error(error) {
        stopListening();
        receive({ errors: Array.isArray(error) ? error : [CLOSED] });
      },
      complete: stopListening,
    });
    return () => {
      stopListening();
      unsubscribe();
    };
  }, [socket, request, attempt]);

  const current: State<Data> = request && state.request === request ? state : { isLoading: !!request };
  const { failures, errors, isLoading } = current;
  useEffect(() => {
    const { retryable, retryAt } = errors?.[0]?.extensions ?? {};
    if (!failures || !retryable || isLoading) return;
    const timer = setTimeout(retry, retryDelay(failures, retryAt));
    return () => clearTimeout(timer);
  }, [failures, errors, isLoading]);

  return { ...current, retry };
}
