import assert from "node:assert/strict";
import { allResults, firstResult, post } from "./clients.ts";
import { type Api, newFolder, type Server, startGateway } from "./processes.ts";
import { verdict } from "./tables.ts";

const TRIP_MS = 1_000;

export type Cost = [calls: number, trips: number];
export type Session = Awaited<ReturnType<typeof openSession>>;

export const shown = (cost: Cost) => cost.join(" / ");
export const against = (target: Cost, ...costs: Cost[]) =>
  verdict(
    shown(target),
    costs.every(([calls, trips]) => calls <= target[0] && trips <= target[1]),
  );

/** One gateway in front of an API of its own. A restart keeps its CACHE_DIR. */
export async function openSession(
  api: Api,
  start: (api: string, env: object) => Promise<Server> = startGateway,
) {
  const env = { CACHE_DIR: newFolder() };
  const session = {
    api,
    server: await start(api.origin, env),

    async ask(key: string, query: string) {
      const send = query.startsWith("subscription") ? firstResult : post;
      const { data, errors } = await send({ url: session.server.url, key, query });
      assert(data && !errors, JSON.stringify(errors));
      return data;
    },

    /** A question that needs over 250 calls fails, and goes on from there when it is asked again. */
    async askUntilAnswered(key: string, query: string): Promise<void> {
      for (let asks = 1; ; asks++) {
        const { errors } = await post({ url: session.server.url, key, query });
        if (!errors) return;
        assert(asks < 100 && errors[0]?.extensions?.code === "LIMIT_EXCEEDED", JSON.stringify(errors[0]));
      }
    },

    async sync(key: string, transport?: Parameters<typeof allResults>[1]): Promise<void> {
      const query = "subscription { syncArchive { runsRead isComplete } }";
      const last = (await allResults({ url: session.server.url, key, query }, transport)).at(-1);
      assert((last?.data?.syncArchive as { isComplete?: boolean })?.isComplete, JSON.stringify(last));
    },

    /** During `work` every call takes a second. A trip is one such wait on the caller's clock. */
    async cost(work: () => Promise<unknown>): Promise<Cost> {
      await api.control(`delay/${TRIP_MS}`);
      const [callsBefore, startedAt] = [await api.calls(), performance.now()];
      await work();
      const trips = Math.round((performance.now() - startedAt) / TRIP_MS);
      await api.control("delay/0");
      return [(await api.calls()) - callsBefore, trips];
    },

    async restart(): Promise<void> {
      await session.server.stop();
      session.server = await start(api.origin, env);
    },
    stop: (): Promise<unknown> => Promise.all([session.server.stop(), api.stop()]),
  };
  return session;
}
