import { useEffect, useState } from "react";
import { type GatewayError, post, useGateway } from "../gateway.ts";
import { CreateRunDocument, type CreateRunInput } from "../generated/graphql.ts";

/** A creation that was sent, and may or may not have made a Run. */
export interface Doubt {
  input: CreateRunInput;
  sentAt: number;
  /** The key to send the same input with again. */
  idempotencyKey: string;
}

interface State {
  isSending?: boolean;
  created?: { runId: string; solverName: string };
  refusal?: GatewayError;
  doubt?: Doubt;
}

/** Only the gateway's own word shows that nothing was created. A bug in it may have struck after the call. */
function isRefusal(error: GatewayError | undefined): boolean {
  const code = error?.extensions?.code;
  return code !== undefined && code !== "OUTCOME_UNKNOWN" && code !== "INTERNAL_SERVER_ERROR";
}

export type Creation = ReturnType<typeof useCreation>;

/** Use it above the views, so that the outcome arrives wherever the user has gone meanwhile. */
export function useCreation(onCreated: (runId: string) => void) {
  const gateway = useGateway();
  const [state, setState] = useState<State>({});
  const { doubt, isSending } = state;

  useEffect(() => {
    if (!isSending) return;
    const askFirst = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, [isSending]);

  async function send(input: CreateRunInput) {
    const isRepeat = doubt && JSON.stringify(doubt.input) === JSON.stringify(input);
    const idempotencyKey = isRepeat ? doubt.idempotencyKey : crypto.randomUUID();
    const sentAt = Date.now();
    setState({ isSending: true });
    const { data, errors } = await post(gateway, CreateRunDocument, { input: { ...input, idempotencyKey } });
    const error = errors?.[0];

    if (data?.createRun) {
      setState({ created: { runId: data.createRun.runId, solverName: input.solverName } });
      return onCreated(data.createRun.runId);
    }
    // That this copy was refused says nothing about an earlier one.
    if (isRefusal(error)) return setState({ refusal: error, doubt });
    // The gateway would answer this key with the same doubt for a day, so only then does it take a new one.
    const isSpent = error?.extensions?.code === "OUTCOME_UNKNOWN";
    setState({ doubt: { input, sentAt, idempotencyKey: isSpent ? crypto.randomUUID() : idempotencyKey } });
    gateway.refresh();
  }

  return { ...state, send, dismiss: () => setState({}) };
}
