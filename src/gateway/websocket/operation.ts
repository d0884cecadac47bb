import type { ExecutionResult } from "graphql";
import { isAsyncIterable } from "graphql-yoga";
import { iterateUntil } from "../../base/cancellation.ts";
import type { Exchanges, OpenExchange, Outcome } from "../exchanges.ts";
import { failure, formatResult } from "../execution/errors.ts";
import type { ClientSocket } from "./client-socket.ts";

/** Sends an operation's results, each once the last has left, and then ends its exchange. */
export function answerOn(
  socket: ClientSocket,
  id: string,
  pending: Promise<Outcome>,
  exchange: OpenExchange,
  exchanges: Exchanges,
): void {
  const { cancellation, requestId, answerMemory } = exchange;
  const end = (message: object) => (cancellation.reason ? undefined : socket.say({ id, ...message }));
  const complete = () => end({ type: "complete" });
  const refuse = (result: ExecutionResult) =>
    end({ type: "error", payload: formatResult(result, requestId, exchanges.services.log).errors });

  // These are not async functions, which would keep a result alive while its bytes wait for the client.
  function send(result: ExecutionResult): Promise<boolean> {
    if (cancellation.reason) return Promise.resolve(false);
    const before = `{"id":${JSON.stringify(id)},"type":"next","payload":`;
    const sending = socket.deliver(exchanges.encode(result, exchange, before, "}"));
    // The socket counts them from here, since they stay in it even if the operation is cancelled.
    answerMemory.set(0);
    return sending.then(() => true);
  }

  function answer(outcome: Outcome): Promise<void> | undefined {
    exchanges.record(outcome, exchange);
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
