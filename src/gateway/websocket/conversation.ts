import type { Duplex } from "node:stream";
import {
  CloseCode,
  GRAPHQL_TRANSPORT_WS_PROTOCOL,
  type Message,
  MessageType,
  validateMessage,
} from "graphql-ws";
import { type GraphQLParams, isAsyncIterable } from "graphql-yoga";
import type { Cancellation } from "../../base/cancellation.ts";
import { isFault } from "../../base/fault.ts";
import { keyIn } from "../../caller/bearer.ts";
import { NO_KEY } from "../../limits/capacity.ts";
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import type { Exchanges, OpenExchange, Outcome } from "../exchanges.ts";
import { failure, formatResult } from "../execution/errors.ts";
import type { Exchange } from "../execution/exchange.ts";
import { decodedBytes, parseRequestJson } from "../request-json.ts";
import type { ClientSocket } from "./client-socket.ts";
import { authorizationIn, operationIdIn } from "./messages.ts";
import { answerOn } from "./operation.ts";

/** graphql-ws clients reconnect after this code, and subscribe again. */
const SERVICE_RESTART = 1012;
const WRONG_PROTOCOL = `Use the ${GRAPHQL_TRANSPORT_WS_PROTOCOL} protocol, which the graphql-ws package speaks.`;

export type RunOperation = (params: GraphQLParams, exchange: OpenExchange) => Promise<Outcome>;

/**
 * The graphql-transport-ws protocol on one socket. The graphql-ws server would encode answers itself, keep each
 * stream's last event, and say nothing when a running query is cancelled.
 */
export class Conversation {
  readonly #operations = new Map<string, Cancellation>();
  #isGreeted = false;
  #owedAnswers = 0;

  constructor(
    private readonly socket: ClientSocket,
    private readonly client: Pick<Exchange, "requestId" | "authorization">,
    private readonly run: RunOperation,
    private readonly exchanges: Exchanges,
  ) {}

  start(stream: Duplex): void {
    const { socket, exchanges } = this;
    socket.listen(stream, exchanges, (message) =>
      this.#receive(message).catch(() => socket.close(CloseCode.BadRequest, "Invalid message received")),
    );
    if (socket.protocol !== GRAPHQL_TRANSPORT_WS_PROTOCOL) {
      void socket.say({ type: "connection_error", payload: { message: WRONG_PROTOCOL } });
      socket.close(CloseCode.SubprotocolNotAcceptable, WRONG_PROTOCOL);
    }
    const greeting = setTimeout(() => {
      if (!this.#isGreeted)
        socket.close(CloseCode.ConnectionInitialisationTimeout, "Connection initialisation timeout");
    }, exchanges.services.bounds.stalledClientMs);
    socket.life.onCancel(() => clearTimeout(greeting));
    socket.life.onCancel(exchanges.life.onCancel(() => socket.terminate()));
    socket.life.onCancel(
      exchanges.serving.onCancel(() => {
        exchanges.busy++;
        socket.life.onCancel(() => exchanges.busy--);
        this.#closeIfStopping();
      }),
    );
  }

  #closeIfStopping(): void {
    if (this.exchanges.serving.reason && this.#owedAnswers === 0) {
      this.socket.close(SERVICE_RESTART, "The gateway is restarting");
    }
  }

  async #receive(bytes: Buffer): Promise<void> {
    const { socket } = this;
    const { engine, log } = this.exchanges.services;
    let message: Message;
    try {
      message = validateMessage(parseRequestJson(bytes, "The message"));
    } catch (error) {
      // A limit fails only the operation that the message would have started, when its id can be picked out.
      const id = isFault(error, "LIMIT_EXCEEDED") && operationIdIn(bytes);
      if (!id) throw error;
      const { errors } = formatResult(failure(error), this.client.requestId, log);
      return socket.say({ id, type: MessageType.Error, payload: errors });
    }
    switch (message.type) {
      case MessageType.ConnectionInit:
        if (this.#isGreeted)
          return socket.close(CloseCode.TooManyInitialisationRequests, "Too many initialisation requests");
        this.#isGreeted = true;
        this.client.authorization = authorizationIn(message.payload) || this.client.authorization;
        socket.greeted(engine.bytesInFlight.claim(keyIn(this.client.authorization) ?? NO_KEY, socket.life));
        return void socket.say({ type: MessageType.ConnectionAck });
      case MessageType.Subscribe:
        if (!this.#isGreeted) return socket.close(CloseCode.Unauthorized, "Unauthorized");
        if (this.#operations.has(message.id))
          return socket.close(CloseCode.SubscriberAlreadyExists, "Subscriber already exists");
        return this.#begin(message.id, message.payload as GraphQLParams, decodedBytes(bytes));
      case MessageType.Complete:
        return this.#operations.get(message.id)?.cancel();
      case MessageType.Ping:
        return void socket.say({ type: MessageType.Pong, payload: message.payload });
      case MessageType.Pong:
        return;
      default:
        return socket.close(CloseCode.BadRequest, "Unexpected message");
    }
  }

  /** Resolves when the next message may be taken, which is once this one has found room. */
  async #begin(id: string, params: GraphQLParams, size: number): Promise<void> {
    const { exchanges } = this;
    const cancellation = this.socket.life.child();
    this.#operations.set(id, cancellation);
    cancellation.onCancel(() => this.#operations.delete(id));
    const exchange = exchanges.open({
      ...this.client,
      cancellation,
      transport: "websocket",
      mayMutate: false,
      mayStream: true,
    });
    const room = exchanges.receive(exchange.requestMemory, size);
    const owed = cancellation.child();
    const isOneTooMany = ++this.#owedAnswers > LIMITS.queriesPerSocket;
    owed.onCancel(() => {
      this.#owedAnswers--;
      this.#closeIfStopping();
    });
    const run = async () => {
      await room;
      if (isOneTooMany)
        throw limitExceeded(`A WebSocket may have ${LIMITS.queriesPerSocket} queries under way.`);
      const outcome = await this.run(params, exchange);
      if (isAsyncIterable(outcome)) owed.cancel();
      return outcome;
    };
    answerOn(this.socket, id, run().catch(failure), exchange, exchanges);
    await room?.catch(() => {});
  }
}
