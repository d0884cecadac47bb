/**
 * Everything that all keys share. Other code only claims from a pool and releases.
 *
 * | Pool              | Guards against                                 | Claimed by             | When it is full  |
 * | ----------------- | ---------------------------------------------- | ---------------------- | ---------------- |
 * | bytesInFlight     | Requests, loaded Runs and unsent answers       | RequestClaims, sockets | Wait             |
 * |                   | filling memory                                 | and creations          |                  |
 * | waitingOperations | The line for bytesInFlight filling memory      | RequestClaims          | OVERLOADED       |
 * | documents         | Parsed documents in use filling memory         | RequestClaims          | OVERLOADED       |
 * | streams           | Subscriptions filling memory                   | RequestClaims          | LIMIT_EXCEEDED   |
 * | events            | One change to 2,000 subscribers blocking the   | RequestClaims          | Wait for a later |
 * |                   | event loop                                     |                        | turn of the loop |
 * | callsInFlight     | API calls using up sockets                     | The read queue and     | Wait             |
 * |                   |                                                | creations              |                  |
 * | arrivingBytes     | Large API answers arriving all at once         | The API client         | Stop reading     |
 * | socketBytes       | Answers that are not being read filling memory | The API client and the | Send no more     |
 * |                   |                                                | read queue             | reads            |
 * | largeAnswers      | Decoding many large API answers blocking the   | The API client         | Read it in a     |
 * |                   | event loop                                     |                        | later turn       |
 * | creations         | Remembered creations filling memory            | Creations              | OVERLOADED       |
 */
import { Capacity } from "./capacity.ts";
import { HeldDocuments } from "./held-documents.ts";
import { type Bounds, LIMITS } from "./limits.ts";
import { TurnThrottle } from "./turn-throttle.ts";

export function createPools(bounds: Bounds = LIMITS, maxStreams = Infinity) {
  return {
    bytesInFlight: new Capacity(bounds.bytesInFlight, LIMITS.smallCallerBytes, {
      maxPerHolder: LIMITS.bytesPerKey,
      largestClaim: bounds.bytesInFlight / 2,
    }),
    waitingOperations: new Capacity(LIMITS.waitingOperations, LIMITS.smallCallerStreams),
    documents: new HeldDocuments(new Capacity(LIMITS.heldDocumentBytes, LIMITS.smallCallerDocumentBytes)),
    streams: new Capacity(maxStreams, LIMITS.smallCallerStreams),
    events: new TurnThrottle(LIMITS.eventsPerTurn),
    callsInFlight: new Capacity(bounds.callsInFlight, LIMITS.smallCallerCalls),
    // Operations that fill bytesInFlight are waiting for these answers. In one pool, the two would deadlock.
    arrivingBytes: new Capacity(LIMITS.arrivingBytes, LIMITS.smallCallerBytes, {
      largestClaim: LIMITS.arrivingBytes / 2,
    }),
    socketBytes: new Capacity(LIMITS.socketBytes, 0),
    largeAnswers: new TurnThrottle(LIMITS.largeAnswersPerTurn),
    creations: new Capacity(LIMITS.creations, LIMITS.smallCallerCreations),
  };
}

export type Pools = ReturnType<typeof createPools>;
