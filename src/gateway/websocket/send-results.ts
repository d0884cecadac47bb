import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { iterateUntil } from "../../base/cancellation.ts";
import { failure, formatResult } from "../errors.ts";
import type { Outcome, RequestState } from "../request-state.ts";
import type { ClientSocket } from "./client-socket.ts";

/** Sends an operation's results, each once the last has left, and then ends its state. */
export function sendResults(
  socket: ClientSocket,
  id: string,
  pending: Promise<Outcome>,
  state: RequestState,
): void {
  const { cancellation, requestId, services } = state;
  const end = (message: object) => (cancellation.reason ? undefined : socket.sendJson({ id, ...message }));
  const complete = () => end({ type: "complete" });
  const refuse = (result: ExecutionResult) =>
    end({ type: "error", payload: formatResult(result, requestId, services.log).errors });

  // These are not async functions, which would keep a result alive while its bytes wait for the client.
  function send(result: ExecutionResult): Promise<boolean> {
    if (cancellation.reason) return Promise.resolve(false);
    const before = `{"id":${JSON.stringify(id)},"type":"next","payload":`;
    const sending = socket.sendPieces(state.encode(result, before, "}"));
    // The socket counts the bytes from here, since they stay in it even if the operation is cancelled.
    state.claims.answer.set(0);
    return sending.then(() => true);
  }

  function answer(outcome: Outcome): Promise<void> | undefined {
    state.record("websocket", outcome);
    if (isAsyncIterable(outcome)) return sendAll(iterateUntil(outcome, cancellation)).then(complete);
    return outcome.data === undefined ? refuse(outcome) : send(outcome).then(complete);
  }

  async function sendAll(results: AsyncIterator<ExecutionResult>): Promise<void> {
    while (await results.next().then(({ done, value }) => !done && send(value)));
  }

  void pending
    .then(answer)
    .catch((error) => refuse(failure(error)))
    .finally(() => cancellation.cancel());
}
