import { Readable } from "node:stream";
import type { ExecutionResult } from "graphql";
import type { Exchanges } from "./exchanges.ts";
import { failure } from "./execution/errors.ts";
import type { Exchange } from "./execution/exchange.ts";
import type { Framing } from "./media-types.ts";

/** What Apollo's multipart protocol asks for, and well inside any proxy's idle timeout. */
const HEARTBEAT_MS = 5_000;

/** A stream's bytes. The next result is asked for only when the last has gone, so a slow client skips states. */
export function eventBody(
  results: AsyncIterator<ExecutionResult>,
  framing: Framing,
  exchange: Exchange,
  exchanges: Exchanges,
): Readable {
  let isWaiting = false;
  const body = new Readable({ objectMode: true, highWaterMark: 0, read: () => void (isWaiting || pull()) });
  const heartbeats = setInterval(() => {
    if (isWaiting && body.readableLength === 0) body.push(Buffer.from(framing.heartbeat));
  }, HEARTBEAT_MS);

  async function pull(): Promise<void> {
    isWaiting = true;
    let pieces: (Buffer | null)[];
    try {
      const { done, value } = await results.next();
      pieces = done
        ? [Buffer.from(framing.closing), null]
        : exchanges.encode(value, exchange, framing.before, framing.after);
    } catch (error) {
      pieces = [
        ...exchanges.encode(failure(error), exchange, framing.before, framing.after + framing.closing),
        null,
      ];
    }
    isWaiting = false;
    for (const piece of pieces) body.push(piece);
  }

  body.on("error", () => {}).push(Buffer.from(framing.opening));
  exchange.cancellation.onCancel((reason) => {
    clearInterval(heartbeats);
    body.destroy(reason);
  });
  return body;
}
