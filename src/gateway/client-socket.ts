import { WebSocket } from "ws";
import { Cancellation } from "../base/cancellation.ts";
import { LIMITS } from "../base/limits.ts";
import type { TransportServices } from "./pipeline.ts";
import { requestTooLarge } from "./request-json.ts";

const MESSAGE_TOO_BIG = 1009;
/** graphql-ws clients reconnect after this code, and subscribe again. */
const SERVICE_RESTART = 1012;
const MAX_UNSENT_BYTES = 2 * LIMITS.answerBytes;

/** One client's WebSocket, which drops a client that stops reading and closes gracefully at shutdown. */
export class ClientSocket extends WebSocket {
  readonly life = new Cancellation();
  requestId = "";
  authorization: unknown;
  lastMessageBytes = 0;
  readonly #owedAnswers = new Set<object>();
  #isStopping = false;

  adopt(requestId: string, authorization: unknown, { serving, stalledClientMs }: TransportServices): void {
    this.requestId = requestId;
    this.authorization = authorization;
    let hasAnswered = true;
    const pings = setInterval(() => {
      if (!hasAnswered) return this.terminate();
      hasAnswered = false;
      this.ping();
    }, stalledClientMs);
    this.on("pong", () => {
      hasAnswered = true;
    });
    // ws reports a client's protocol error, and then closes the socket itself.
    this.on("error", () => {});
    this.on("close", () => this.life.cancel());
    this.life.onCancel(() => clearInterval(pings));
    const stopListening = serving.onCancel(() => {
      this.#isStopping = true;
      this.#closeIfStopping();
    });
    this.life.onCancel(stopListening);
  }

  /** Holds off a shutdown until the returned function is called. */
  owesAnswer(): () => void {
    const debt = {};
    this.#owedAnswers.add(debt);
    return () => {
      this.#owedAnswers.delete(debt);
      // After the messages that end the operation, which are sent in this same turn.
      if (this.#isStopping) setImmediate(() => this.#closeIfStopping());
    };
  }

  /** Resolves once the text has left the process, which is what makes a slow subscriber skip states. */
  deliver(text: string): Promise<void> {
    if (this.bufferedAmount > MAX_UNSENT_BYTES) this.terminate();
    return new Promise((resolve) => this.send(text, () => resolve()));
  }

  // ws hangs up on an oversized message by itself, and would give no reason.
  override close(code?: number, reason?: string | Buffer): void {
    super.close(code, code === MESSAGE_TOO_BIG ? `LIMIT_EXCEEDED: ${requestTooLarge().message}` : reason);
  }

  #closeIfStopping(): void {
    if (this.#owedAnswers.size === 0) this.close(SERVICE_RESTART, "The gateway is restarting");
  }
}
