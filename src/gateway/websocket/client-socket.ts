import type { Duplex } from "node:stream";
import { WebSocket } from "ws";
import { Cancellation } from "../../base/cancellation.ts";
import { type Claim, NO_KEY } from "../../limits/capacity.ts";
import { KIB, LIMITS } from "../../limits/limits.ts";
import { claimReceived, SMALL_REQUEST_BYTES } from "../../limits/request-claims.ts";
import { requestTooLarge } from "../request-json.ts";
import { sizeOf } from "../request-state.ts";
import type { Services } from "../services.ts";
import { keepPinging } from "./pings.ts";

const POLICY_VIOLATION = 1008;
const MESSAGE_TOO_BIG = 1009;
const TRY_AGAIN_LATER = 1013;
/** This much may be on its way out before the next message waits. */
const SLACK_BYTES = 64 * KIB;
const CONTROL_FRAME_BYTES = 6;

/** One client's WebSocket. It counts the bytes it holds, and stops reading while memory is short or the client lags. */
export class ClientSocket extends WebSocket {
  readonly life = new Cancellation();
  /** ws has no public way to change the limit of a socket that is open. */
  declare _receiver: { _maxPayload: number };
  /** Set once `connection_init` has arrived. */
  #memory: Claim | undefined;
  #partBytes = 0;
  /** Whole messages that wait for their turn, in or out. */
  #queuedBytes = 0;
  #pauses = 0;
  #lastSending: Promise<void> | undefined;

  /** Calls `handle` for one message at a time. */
  listen(stream: Duplex, services: Services, handle: (message: Buffer) => Promise<void> | void): void {
    this._receiver._maxPayload = LIMITS.greetingBytes;
    this.on("close", () => this.life.cancel());
    this.#watchParts(stream, services);
    keepPinging(this, this.life, services.bounds.stalledClientMs);
    let turn = Promise.resolve();
    this.on("message", (message: Buffer) => {
      this.#count(message.length);
      turn = turn.then(async () => {
        if (this.bufferedAmount > SLACK_BYTES) await this.#lastSending;
        this.#count(-message.length);
        if (this.readyState === this.OPEN) await handle(message);
      });
      void this.#pauseFor(turn);
    });
  }

  /** Allows messages of full size, and counts them from now on. */
  initialised({ pools }: Services): void {
    this.#memory = pools.bytesInFlight.claim(NO_KEY, this.life);
    this._receiver._maxPayload = LIMITS.requestBytes;
  }

  chargeTo(key = NO_KEY): void {
    this.#memory?.moveTo(key);
  }

  /** Sends one message. Resolves once it has left the process, which is what makes a slow subscriber skip states. */
  sendPieces(pieces: Buffer[]): Promise<void> {
    const last = pieces.at(-1) as Buffer;
    for (const piece of pieces.slice(0, -1)) this.send(piece, { binary: false, fin: false });
    const size = sizeOf(pieces);
    this.#count(size);
    this.#lastSending = new Promise((resolve) => this.send(last, { binary: false }, resolve)).then(() =>
      this.#count(-size),
    );
    return this.#lastSending;
  }

  sendJson(message: object): Promise<void> {
    return this.sendPieces([Buffer.from(JSON.stringify(message))]);
  }

  // ws hangs up on an oversized message by itself, and would give no reason.
  override close(code?: number, reason?: string | Buffer): void {
    const limit = this.#memory
      ? requestTooLarge().message
      : `A greeting may be ${LIMITS.greetingBytes / KIB} KiB.`;
    super.close(code, code === MESSAGE_TOO_BIG ? `LIMIT_EXCEEDED: ${limit}` : reason);
  }

  #count(queuedBytes = 0): void {
    this.#queuedBytes += queuedBytes;
    this.#memory?.set(this.#partBytes + this.#queuedBytes);
  }

  async #pauseFor(wait: Promise<void>): Promise<void> {
    if (this.#pauses++ === 0) this.pause();
    await wait;
    if (--this.#pauses === 0) this.resume();
  }

  /** ws says nothing of a message until it is whole, so its parts are counted as they pass. */
  #watchParts(stream: Duplex, services: Services): void {
    let controlBytes = 0;
    let deadline: NodeJS.Timeout | undefined;
    const reset = () => {
      clearTimeout(deadline);
      [this.#partBytes, controlBytes, deadline] = [0, 0, undefined];
      this.#count();
    };
    const onControl = ({ length }: Buffer) => {
      controlBytes += length + CONTROL_FRAME_BYTES;
      if (controlBytes >= this.#partBytes) reset();
    };
    // A client in the middle of a message can't answer a close.
    const hangUp = (code: number, reason: string) => {
      this.close(code, reason);
      this.terminate();
    };
    const onData = (chunk: Buffer) => {
      this.#partBytes += chunk.length;
      this.#count();
      deadline ??= setTimeout(
        hangUp,
        services.bounds.sendingMs,
        POLICY_VIOLATION,
        "A message took too long to arrive",
      );
      if (this.#partBytes <= SMALL_REQUEST_BYTES) return;
      if (!this.#memory) return this.terminate();
      const bytes = this.#partBytes + this.#queuedBytes;
      const wait = claimReceived(this.#memory, bytes, 0, services.timeoutMs)?.then(() => this.#count());
      if (wait)
        void this.#pauseFor(wait.catch((error) => hangUp(TRY_AGAIN_LATER, `OVERLOADED: ${error.message}`)));
    };
    stream.prependListener("data", onData);
    this.on("message", reset).on("ping", onControl).on("pong", onControl).life.onCancel(reset);
    // After a client's protocol error, ws closes the socket itself and drops whatever else arrives.
    this.on("error", () => stream.off("data", onData));
  }
}
