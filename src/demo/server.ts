import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { PLAYGROUND_PATH } from "../api/resource.ts";
import { listen } from "../base/listen.ts";
import { type Account, Refusal } from "./account.ts";
import { MODEL } from "./demo-run.ts";
import { COVERED_SET, EARLIER_RUN_ID, FINISHED_RUN_ID, LIVE_RUN_ID } from "./history.ts";
import { KEY, Keys } from "./keys.ts";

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

/** Starts a stand-in Playground on loopback, which the gateway reads through its real REST client. */
export async function startDemo() {
  const keys = new Keys();
  const server = createServer(async (request, response) => {
    const key = request.headers.authorization?.replace(/^Bearer /, "") ?? "";
    // Node's own date would ignore a test's clock.
    const headers = {
      "content-type": "application/json",
      date: new Date().toUTCString(),
      ...keys.countCall(key),
    };
    try {
      const body = JSON.stringify({ ok: true, data: await answer(keys.accountOf(key), request) });
      response.writeHead(200, headers).end(body);
    } catch (error) {
      const { status, code, message } =
        error instanceof Refusal ? error : new Refusal(400, "MALFORMED", "Bad request.");
      response.writeHead(status, headers).end(JSON.stringify({ ok: false, error: { code, message } }));
    }
  });
  return {
    /** The value for SAIR_API_URL. */
    apiUrl: await listen(server, "127.0.0.1", 0),
    key: KEY,
    liveRunId: LIVE_RUN_ID,
    finishedRunId: FINISHED_RUN_ID,
    /** The finished Run's problems, by an earlier version of its solver. */
    earlierRunId: EARLIER_RUN_ID,
    model: MODEL,
    problemIds: COVERED_SET.slice(0, 5).map(({ id }) => id),
    stop: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
