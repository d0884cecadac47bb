import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { parse } from "graphql";
import {
  CloseCode,
  handleProtocols,
  MessageType,
  makeServer,
  type Server,
  type SubscribePayload,
} from "graphql-ws";
import { type GraphQLParams, isAsyncIterable } from "graphql-yoga";
import { WebSocketServer } from "ws";
import type { Cancellation } from "../base/cancellation.ts";
import { NO_KEY, overloaded } from "../base/capacity.ts";
import { findMembers } from "../base/json/bytes.ts";
import { KIB, LIMITS } from "../base/limits.ts";
import { keyIn } from "../caller/bearer.ts";
import { failure } from "../execution/errors.ts";
import { schema } from "../schema/schema.ts";
import { ClientSocket } from "./client-socket.ts";
import type { Outcome, TransportServices } from "./pipeline.ts";
import { assertFewValues } from "./request-json.ts";

/** graphql-ws wants a document to execute. The pipeline has done that, so this one only carries the outcome. */
const CARRIER = parse("{ __typename }");

/** GraphQL over WebSocket, in the graphql-ws protocol. */
export class WebSocketTransport {
  readonly #sockets = new WebSocketServer({
    noServer: true,
    maxPayload: LIMITS.requestBytes,
    handleProtocols,
    WebSocket: ClientSocket,
  });
  readonly #protocol: Server<ClientSocket>;
  readonly #requestIds = new WeakMap<IncomingMessage, string>();

  constructor(private readonly services: TransportServices) {
    const { pipeline, bytesInFlight, stalledClientMs } = services;
    const operations = new WeakMap<SubscribePayload, Cancellation>();
    this.#sockets.on("headers", (headers, request) =>
      headers.push(`X-Request-Id: ${this.#requestIds.get(request)}`),
    );
    this.#protocol = makeServer<Record<string, unknown>, ClientSocket>({
      connectionInitWaitTimeout: stalledClientMs,
      onConnect({ connectionParams = {}, extra: socket }) {
        const given = Object.entries(connectionParams).find(
          ([name]) => name.toLowerCase() === "authorization",
        );
        socket.authorization = given?.[1] || socket.authorization;
      },
      async onSubscribe({ extra: socket }, _id, payload) {
        const { requestId, authorization } = socket;
        const cancellation = socket.life.child();
        operations.set(payload, cancellation);
        const answered = socket.owesAnswer();
        cancellation.onCancel(answered);
        const claim = () => bytesInFlight.claim(keyIn(authorization) ?? NO_KEY, cancellation);
        const readParams = () => {
          if (!claim().tryAdd(socket.lastMessageBytes)) throw overloaded();
          return payload as GraphQLParams;
        };
        const outcome = await pipeline.run(readParams, {
          requestId,
          authorization,
          cancellation,
          transport: "websocket",
          method: "POST",
          mayMutate: false,
          mayStream: true,
          answerMemory: claim(),
        });
        if (isAsyncIterable(outcome)) {
          answered();
        } else if (outcome.data === undefined) {
          cancellation.cancel();
          return outcome.errors;
        }
        return { schema, document: CARRIER, rootValue: outcome };
      },
      execute: ({ rootValue }) => rootValue as Outcome,
      onNext: ({ extra }, _id, _payload, _args, result) => pipeline.format(result, extra.requestId),
      onError: ({ extra }, _id, _payload, errors) => pipeline.format({ errors }, extra.requestId).errors,
      onComplete: (_context, _id, payload) => operations.get(payload)?.cancel(),
    });
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer, requestId: string): void {
    this.#requestIds.set(request, requestId);
    this.#sockets.handleUpgrade(request, stream, head, (socket) => {
      socket.adopt(requestId, request.headers.authorization, this.services);
      const closed = this.#protocol.opened(
        {
          protocol: socket.protocol,
          send: (text) => socket.deliver(text),
          close: (code, reason) => socket.close(code, reason),
          onMessage: (handle) =>
            socket.on("message", (message: Buffer) => this.#receive(socket, message, handle)),
        },
        socket,
      );
      socket.on("close", (code, reason) => closed(code, String(reason)));
    });
  }

  async #receive(
    socket: ClientSocket,
    message: Buffer,
    handle: (text: string) => Promise<void>,
  ): Promise<void> {
    if (socket.readyState !== socket.OPEN) return;
    try {
      assertFewValues(message);
    } catch (error) {
      return this.#refuseUnparsed(socket, message, error as Error);
    }
    socket.lastMessageBytes = message.length;
    await handle(message.toString()).catch(() => socket.close(CloseCode.BadRequest, "Unexpected message"));
  }

  /** Fails only the operation that the message would have started, when its id can be picked out. */
  async #refuseUnparsed(socket: ClientSocket, message: Buffer, refusal: Error): Promise<void> {
    const id = operationIdIn(message);
    if (id === undefined) return socket.close(CloseCode.BadRequest, `LIMIT_EXCEEDED: ${refusal.message}`);
    const { errors } = this.services.pipeline.format(failure(refusal), socket.requestId);
    await socket.deliver(JSON.stringify({ id, type: MessageType.Error, payload: errors }));
  }
}

function operationIdIn(message: Buffer): string | undefined {
  try {
    const span = findMembers(message, []).get("id");
    const id: unknown =
      span && span.end - span.start < KIB && JSON.parse(message.toString("utf8", span.start, span.end));
    return typeof id === "string" ? id : undefined;
  } catch {
    return undefined;
  }
}
