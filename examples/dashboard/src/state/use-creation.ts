import { useEffect, useState } from "react";
import { sha256Of } from "../digest.ts";
import { type GatewayError, post, useGateway } from "../gateway.ts";
import { CreateRunDocument } from "../generated/graphql.ts";
import { type Doubt, doubtsOf } from "./doubts.ts";

type Input = Pick<Doubt, "solverName" | "allowedModels" | "problemIds"> & { solverCode: string };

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

  const [doubts] = useState(() => doubtsOf(gateway.key));
  useEffect(() => {
    doubts.then((stored) => setState({ doubt: stored.first() }));
  }, [doubts]);

  useEffect(() => {
    if (!isSending) return;
    const askFirst = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", askFirst);
    return () => removeEventListener("beforeunload", askFirst);
  }, [isSending]);

  async function send(input: Input) {
    setState({ isSending: true });
    const { solverCode: _, ...facts } = input;
    const inputDigest = await sha256Of(JSON.stringify(input));
    const idempotencyKey = doubt?.inputDigest === inputDigest ? doubt.idempotencyKey : crypto.randomUUID();
    const id = doubt?.id ?? crypto.randomUUID();
    const sent: Doubt = { ...facts, id, sentAt: Date.now(), inputDigest, idempotencyKey };
    // Saved before it is sent, because the page may be closed before the answer comes.
    const stored = await doubts;
    stored.save(sent);
    const { data, errors } = await post(gateway, CreateRunDocument, { input: { ...input, idempotencyKey } });
    const error = errors?.[0];

    if (data?.createRun) {
      stored.remove(sent);
      setState({ created: { runId: data.createRun.runId, solverName: input.solverName } });
      return onCreated(data.createRun.runId);
    }
    if (isRefusal(error)) {
      // That this copy was refused says nothing about an earlier one.
      if (doubt) stored.save(doubt);
      else stored.remove(sent);
      return setState({ refusal: error, doubt });
    }
    // After OUTCOME_UNKNOWN the gateway gives this idempotency key the same answer for a day.
    if (error?.extensions?.code === "OUTCOME_UNKNOWN") sent.idempotencyKey = crypto.randomUUID();
    stored.save(sent);
    setState({ doubt: sent });
    gateway.refresh();
  }

  async function settleDoubt() {
    const stored = await doubts;
    if (doubt) stored.remove(doubt);
    setState({ doubt: stored.first() });
  }

  return { ...state, send, settleDoubt, dismiss: () => setState({ doubt }) };
}
