import { Readable } from "node:stream";
import type { ExecutionResult } from "graphql";
import { failure } from "../errors.ts";
import type { Framing } from "../media-types.ts";
import type { RequestState } from "../request-state.ts";

/** What Apollo's multipart protocol asks for, and well inside any proxy's idle timeout. */
const HEARTBEAT_MS = 5_000;

/** A stream's bytes. The next result is asked for only when the last has gone, so a slow client skips states. */
export function eventBody(
  results: AsyncIterator<ExecutionResult>,
  framing: Framing,
  state: RequestState,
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
        : state.encode(value, framing.before, framing.after);
    } catch (error) {
      pieces = [...state.encode(failure(error), framing.before, framing.after + framing.closing), null];
    }
    isWaiting = false;
    if (!state.cancellation.reason) for (const piece of pieces) body.push(piece);
  }

  body.on("error", () => {}).push(Buffer.from(framing.opening));
  state.cancellation.onCancel(() => {
    clearInterval(heartbeats);
    // The client has left. Destroying the body would fail the host's pending read, which Hono logs with a stack.
    body.push(null);
  });
  return body;
}
