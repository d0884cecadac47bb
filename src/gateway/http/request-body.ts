import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import { KIB, LIMITS, MIB } from "../../limits/limits.ts";
import { badRequest, requestTooLarge } from "../request-json.ts";
import type { RequestState } from "../request-state.ts";

/** The memory that one more chunk takes, however few its bytes. */
const CHUNK_BYTES = 256;

/** A body's bytes. Reading pauses while there is no memory free for them. */
export function readBody(request: Request, state: RequestState): Promise<Buffer> {
  const length = Number(request.headers.get("content-length"));
  if (length > LIMITS.requestBytes) throw requestTooLarge();
  const { body } = request;
  const stream = body && (body instanceof Readable ? body : Readable.fromWeb(body as ReadableStream));
  if (stream && !stream.readableEnded) return collect(stream, length, state);
  // A body parser or a plugin has read the stream already, and the Request holds the result.
  const found = stream ? finished(stream).then(() => request.arrayBuffer()) : request.text();
  return found.then((bytes) => collect(Readable.from([Buffer.from(bytes as string)]), 0, state));
}

function collect(body: Readable, length: number, state: RequestState): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let [size, claimed] = [0, 0];
    let wait: Promise<unknown> | undefined;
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
      // Many half-read solvers could use all the memory and deadlock, so one that is under way claims its rest.
      const isUnderWay = size > 32 * KIB && state.key;
      const ahead = isUnderWay && length > size ? Math.ceil(1.25 * Math.min(length - size, MIB)) : 0;
      claimed = held + ahead;
      wait = state.claims.receive(held, ahead)?.then(() => body.resume(), refuse);
      if (wait) body.pause();
    };
    const finish = () =>
      resolve(chunks.length === 1 ? (chunks.pop() as Buffer) : Buffer.concat(chunks.splice(0)));
    body
      .on("data", take)
      .on("end", () => (wait ? wait.then(finish) : finish()))
      .on("error", () => refuse(badRequest("The request body broke off.")));
    state.cancellation.onCancel((reason) => body.readableEnded || refuse(reason));
  });
}
