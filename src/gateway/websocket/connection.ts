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
import { LIMITS, limitExceeded } from "../../limits/limits.ts";
import { failure, formatResult } from "../errors.ts";
import { decodedBytes, parseRequestJson } from "../request-json.ts";
import { type Arrival, type Outcome, RequestState } from "../request-state.ts";
import type { Services } from "../services.ts";
import type { ClientSocket } from "./client-socket.ts";
import { authorizationIn, operationIdIn } from "./messages.ts";
import { sendResults } from "./send-results.ts";

/** graphql-ws clients reconnect after this code, and subscribe again. */
const SERVICE_RESTART = 1012;
const WRONG_PROTOCOL = `Use the ${GRAPHQL_TRANSPORT_WS_PROTOCOL} protocol, which the graphql-ws package speaks.`;

export type RunOperation = (
  params: GraphQLParams,
  state: RequestState,
  connection: Connection,
) => Promise<Outcome>;

/**
 * The graphql-transport-ws protocol on one socket. We don't use graphql-ws's server, which encodes answers itself,
 * holds each stream's last event, and doesn't tell us when a running query is cancelled.
 */
export class Connection {
  readonly #operations = new Map<string, Cancellation>();
  /** The payload of `connection_init`, as JSON. Parsed, it can take twenty times the memory. */
  #paramsJson: string | undefined;
  #params: Record<string, unknown> | undefined;
  #pendingQueries = 0;

  constructor(
    readonly socket: ClientSocket,
    private readonly client: Pick<Arrival, "requestId" | "authorization">,
    private readonly run: RunOperation,
    private readonly services: Services,
  ) {}

  get params(): Record<string, unknown> | undefined {
    this.#params ??= JSON.parse(this.#paramsJson ?? "null") ?? undefined;
    return this.#params;
  }

  get #isInitialised(): boolean {
    return this.#paramsJson !== undefined;
  }

  start(stream: Duplex): void {
    const { socket, services } = this;
    const { shutdown } = services;
    socket.listen(stream, services, (message) =>
      this.#receive(message).catch(() => socket.close(CloseCode.BadRequest, "Invalid message received")),
    );
    if (socket.protocol !== GRAPHQL_TRANSPORT_WS_PROTOCOL) {
      void socket.sendJson({ type: "connection_error", payload: { message: WRONG_PROTOCOL } });
      socket.close(CloseCode.SubprotocolNotAcceptable, WRONG_PROTOCOL);
    }
    const initTimer = setTimeout(() => {
      if (!this.#isInitialised)
        socket.close(CloseCode.ConnectionInitialisationTimeout, "Connection initialisation timeout");
    }, services.bounds.stalledClientMs);
    socket.life.onCancel(() => clearTimeout(initTimer));
    socket.life.onCancel(shutdown.work.onCancel(() => socket.terminate()));
    socket.life.onCancel(
      shutdown.streams.onCancel(() => {
        socket.life.onCancel(shutdown.hold());
        this.#closeIfStopping();
      }),
    );
  }

  #closeIfStopping(): void {
    if (this.services.shutdown.streams.reason && this.#pendingQueries === 0) {
      this.socket.close(SERVICE_RESTART, "The gateway is restarting");
    }
  }

  async #receive(bytes: Buffer): Promise<void> {
    const { socket, services } = this;
    let message: Message;
    try {
      message = validateMessage(parseRequestJson(bytes, "The message"));
    } catch (error) {
      // A limit fails only the operation that the message would have started, when its id can be picked out.
      const id = isFault(error, "LIMIT_EXCEEDED") && operationIdIn(bytes);
      if (!id) throw error;
      const { errors } = formatResult(failure(error), this.client.requestId, services.log);
      return socket.sendJson({ id, type: MessageType.Error, payload: errors });
    }
    switch (message.type) {
      case MessageType.ConnectionInit:
        if (this.#isInitialised)
          return socket.close(CloseCode.TooManyInitialisationRequests, "Too many initialisation requests");
        this.#paramsJson = JSON.stringify(message.payload ?? null);
        this.client.authorization = authorizationIn(message.payload) || this.client.authorization;
        socket.initialised(services);
        socket.chargeTo(keyIn(this.client.authorization));
        return void socket.sendJson({ type: MessageType.ConnectionAck });
      case MessageType.Subscribe:
        if (!this.#isInitialised) return socket.close(CloseCode.Unauthorized, "Unauthorized");
        if (this.#operations.has(message.id))
          return socket.close(CloseCode.SubscriberAlreadyExists, "Subscriber already exists");
        return this.#begin(message.id, message.payload as GraphQLParams, decodedBytes(bytes));
      case MessageType.Complete:
        return this.#operations.get(message.id)?.cancel();
      case MessageType.Ping:
        return void socket.sendJson({ type: MessageType.Pong, payload: message.payload });
      case MessageType.Pong:
        return;
      default:
        return socket.close(CloseCode.BadRequest, "Unexpected message");
    }
  }

  /** Resolves when the next message may be taken, which is once there is memory for this one. */
  async #begin(id: string, params: GraphQLParams, size: number): Promise<void> {
    const { socket } = this;
    const cancellation = socket.life.child();
    this.#operations.set(id, cancellation);
    cancellation.onCancel(() => this.#operations.delete(id));
    const state = new RequestState(this.services, {
      ...this.client,
      cancellation,
      mayMutate: false,
      mayStream: true,
    });
    const wait = state.claims.receive(size);
    // Until it is answered, or turns out to be a subscription.
    const pending = cancellation.child();
    const isOneTooMany = ++this.#pendingQueries > LIMITS.queriesPerSocket;
    pending.onCancel(() => {
      this.#pendingQueries--;
      this.#closeIfStopping();
    });
    const run = async () => {
      await wait;
      if (isOneTooMany)
        throw limitExceeded(`A WebSocket may have ${LIMITS.queriesPerSocket} queries under way.`);
      const outcome = await this.run(params, state, this);
      if (isAsyncIterable(outcome)) pending.cancel();
      return outcome;
    };
    sendResults(socket, id, run().catch(failure), state);
    await wait?.catch(() => {});
  }
}
