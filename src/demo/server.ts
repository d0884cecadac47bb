import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { PLAYGROUND_PATH } from "../api/resource.ts";
import { listen } from "../base/listen.ts";
import { Account, Refusal } from "./account.ts";
import { MODEL } from "./demo-run.ts";
import { FINISHED_RUN_ID, LIVE_RUN_ID } from "./history.ts";

const KEY = "demo";

/** The cursor names the page's last item, so that a new Run at the top of a list shifts nothing. */
function pageOf(all: object[], search: URLSearchParams) {
  const cursorOf = (item: object | undefined) => Buffer.from(JSON.stringify(item)).toString("base64");
  const cursor = search.get("cursor");
  const start = cursor === null ? 0 : all.findIndex((item) => cursorOf(item) === cursor) + 1;
  if (cursor !== null && start === 0)
    throw new Refusal(400, "INVALID_CURSOR", "No page follows that cursor.");
  const end = start + Number(search.get("limit"));
  return { items: all.slice(start, end), nextCursor: end < all.length ? cursorOf(all[end - 1]) : null };
}

async function answer(account: Account, request: IncomingMessage): Promise<unknown> {
  if (request.headers.authorization !== `Bearer ${KEY}`) {
    throw new Refusal(401, "UNAUTHORIZED", `This is the demo, and its only key is "${KEY}".`);
  }
  const { pathname, searchParams } = new URL(request.url ?? "", "http://demo");
  const [, collection, id, part] = pathname.slice(PLAYGROUND_PATH.length).split("/").map(decodeURIComponent);
  if (collection === "usage") return account.usage();
  if (collection === "problem-sets" && id) return pageOf(account.problems(id), searchParams);
  if (collection !== "runs") throw new Refusal(404, "NOT_FOUND", "No such route.");
  if (id) return part === "results" ? pageOf(account.results(id), searchParams) : account.run(id);
  return request.method === "POST"
    ? account.create(await json(request))
    : pageOf(account.history(), searchParams);
}

/** A stand-in Playground on loopback, which the gateway reads through its real REST client. */
export async function startDemo() {
  const account = new Account();
  const server = createServer(async (request, response) => {
    response.setHeader("content-type", "application/json");
    try {
      response.end(JSON.stringify({ ok: true, data: await answer(account, request) }));
    } catch (error) {
      const { status, code, message } =
        error instanceof Refusal ? error : new Refusal(400, "MALFORMED", "Bad request.");
      response.writeHead(status).end(JSON.stringify({ ok: false, error: { code, message } }));
    }
  });
  return {
    apiUrl: new URL(await listen(server, "127.0.0.1", 0)),
    key: KEY,
    liveRunId: LIVE_RUN_ID,
    finishedRunId: FINISHED_RUN_ID,
    model: MODEL,
    problemIds: account
      .problems("hard2")
      .slice(0, 5)
      .map(({ id }) => id),
    stop: () => server.close().closeAllConnections(),
  };
}
