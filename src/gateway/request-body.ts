import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import { keyIn } from "../caller/bearer.ts";
import { KIB, LIMITS, MIB } from "../limits/limits.ts";
import type { Exchanges, OpenExchange } from "./exchanges.ts";
import { badRequest, requestTooLarge } from "./request-json.ts";

/** What keeping one more chunk costs, however few its bytes. */
const CHUNK_BYTES = 256;

/** A body's bytes, read no faster than there is room for them. */
export function readBody(request: Request, exchange: OpenExchange, exchanges: Exchanges): Promise<Buffer> {
  const length = Number(request.headers.get("content-length"));
  if (length > LIMITS.requestBytes) throw requestTooLarge();
  const { body } = request;
  const stream = body && (body instanceof Readable ? body : Readable.fromWeb(body as ReadableStream));
  if (stream && !stream.readableEnded) return collect(stream, length, exchange, exchanges);
  // A body parser or a plugin has read it, and the Request has what they found.
  const found = stream ? finished(stream).then(() => request.arrayBuffer()) : request.text();
  return found.then((bytes) =>
    collect(Readable.from([Buffer.from(bytes as string)]), 0, exchange, exchanges),
  );
}

function collect(
  body: Readable,
  length: number,
  exchange: OpenExchange,
  exchanges: Exchanges,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let [size, claimed] = [0, 0];
    let room: Promise<unknown> | undefined;
    // The rest of a refused body is read and dropped: closing on it would reset the socket and lose our answer.
    const refuse = (reason: Error) => {
      body.off("data", take).resume();
      chunks.length = 0;
      reject(reason);
    };
    const take = (chunk: Buffer) => {
      size += chunk.length;
      if (size > LIMITS.requestBytes) return refuse(requestTooLarge());
      const held = size + chunks.push(chunk) * CHUNK_BYTES;
      if (held <= claimed) return;
      // Many half-read solvers could fill the room and never finish, so one that is under way claims its rest.
      const isUnderWay = size > 32 * KIB && keyIn(exchange.authorization);
      const ahead = isUnderWay && length > size ? Math.ceil(1.25 * Math.min(length - size, MIB)) : 0;
      claimed = held + ahead;
      room = exchanges.receive(exchange.requestMemory, held, ahead)?.then(() => body.resume(), refuse);
      if (room) body.pause();
    };
    const finish = () =>
      resolve(chunks.length === 1 ? (chunks.pop() as Buffer) : Buffer.concat(chunks.splice(0)));
    body
      .on("data", take)
      .on("end", () => (room ? room.then(finish) : finish()))
      .on("error", () => refuse(badRequest("The request body broke off.")));
    exchange.cancellation.onCancel((reason) => body.readableEnded || refuse(reason));
  });
}
