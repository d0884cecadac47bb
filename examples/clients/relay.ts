import Relay, { type GraphQLResponse, type RecordProxy, type RecordSourceProxy } from "relay-runtime";
import { afterCreation, afterEvent, changeRows, type RunPage } from "./history.ts";
import { keyOf, noteSpans } from "./keys.ts";
import { socketFor } from "./socket.ts";

interface HistoryNews {
  createRun?: { run?: { id: string } | null } | null;
  runsUpdated?: RunPage;
}

/** The `updater` of a createRun or a runsUpdated, for the `runs` that has this `@connection` key. */
export function updateHistory(connectionKey: string) {
  return (store: RecordSourceProxy, data?: HistoryNews | null): void => {
    const list = Relay.ConnectionHandler.getConnection(store.getRoot(), connectionKey);
    if (!list || !data) return;
    const change = data.runsUpdated ? afterEvent(data.runsUpdated) : afterCreation(data.createRun?.run?.id);
    const idOf = (edge: RecordProxy) =>
      (edge.getValue("runId") as string) ?? edge.getLinkedRecord("node")?.getDataID();
    const edgeFor = (id: string) => {
      const run = store.get(id) ?? store.create(id, "Run").setValue(id, "id");
      return Relay.ConnectionHandler.createEdge(store, list, run, "RunEdge").setValue(id, "runId");
    };
    list.setLinkedRecords(changeRows(list.getLinkedRecords("edges") ?? [], change, idOf, edgeFor), "edges");
  };
}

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
      const result = (await response.json()) as GraphQLResponse & { data?: unknown };
      noteSpans(query ?? "", variables, result.data);
      return result;
    },
    ({ text }, variables) =>
      Relay.Observable.create((sink) =>
        socket.subscribe(
          { query: text ?? "", variables },
          { ...sink, next: (result) => sink.next(result as GraphQLResponse) },
        ),
      ),
  );
  return { environment: new Relay.Environment({ network, getDataID: keyOf }), close: () => socket.dispose() };
}
