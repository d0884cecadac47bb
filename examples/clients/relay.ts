import Relay, { type GraphQLResponse } from "relay-runtime";
import { socketFor } from "./socket.ts";

/** Call it again, and close the old one, when the key changes: the store belongs to one account. */
export function connect(url: string, key: string) {
  const socket = socketFor(url, key);
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const network = Relay.Network.create(
    async ({ text: query }, variables) => {
      const response = await fetch(url, {
        method: "POST",
        headers,
        body: JSON.stringify({ query, variables }),
      });
      return (await response.json()) as GraphQLResponse;
    },
    ({ text }, variables) =>
      Relay.Observable.create((sink) =>
        socket.subscribe(
          { query: text ?? "", variables },
          { ...sink, next: (result) => sink.next(result as GraphQLResponse) },
        ),
      ),
  );
  return { environment: new Relay.Environment({ network }), close: () => socket.dispose() };
}
