/** Mercurius with its compiler and an undici pool. KEEP_FINISHED adds the cache that one would write by hand. */
import Fastify from "fastify";
import { LRUCache } from "lru-cache";
import mercurius, { type MercuriusContext } from "mercurius";
import { Pool } from "undici";
import { listResolvers, PLAYGROUND_URL, PORT, typeDefs } from "./settings.ts";

interface Run {
  finishedAt: string | null;
  credits: { charged: number | null };
}

const { origin, pathname } = new URL(PLAYGROUND_URL);
const pool = new Pool(origin);
const finished = new LRUCache<string, Run>({ max: 200 });

async function get<Data>(path: string, { reply }: MercuriusContext): Promise<Data> {
  const headers = { authorization: reply.request.headers.authorization };
  const { statusCode, body } = await pool.request({ method: "GET", path: pathname + path, headers });
  const { data } = (await body.json()) as { data: Data };
  if (statusCode !== 200) throw new Error(`The API answered ${statusCode}`);
  return data;
}

const readRun = (id: string, context: MercuriusContext) =>
  get<Run>(`/runs/${encodeURIComponent(id)}`, context);

async function readAndKeep(id: string, cacheKey: string, context: MercuriusContext): Promise<Run> {
  const run = await readRun(id, context);
  if (run.finishedAt !== null && run.credits.charged !== null) finished.set(cacheKey, run);
  return run;
}

function cachedRun(id: string, context: MercuriusContext): Run | Promise<Run> {
  const cacheKey = `${context.reply.request.headers.authorization} ${id}`;
  return finished.get(cacheKey) ?? readAndKeep(id, cacheKey, context);
}

const run = process.env.KEEP_FINISHED ? cachedRun : readRun;

const lists = listResolvers((path, context: MercuriusContext) => get(`/${path}`, context));

await Fastify()
  .register(mercurius, {
    schema: typeDefs,
    jit: 1,
    resolvers: {
      ...lists.types,
      Query: {
        runs: lists.runs,
        run: (_, { id }, context) => run(id, context),
        usage: (_, _args, context) => get("/usage", context),
      },
    },
  })
  .listen({ host: "127.0.0.1", port: Number(PORT) });
