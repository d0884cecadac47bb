import { gzipSync } from "node:zlib";
import { runOf } from "./account.ts";
import { usage } from "./fixtures.ts";
import { rateLimit, raw, refuse } from "./scripted-api.ts";

/** How a list is cut. `size` gives a page's length for the limit asked, and `end` is the last page's cursor. */
export const WHOLE = { size: () => Infinity, end: undefined };
export const paged = (most, more = {}) => ({ size: (limit) => Math.min(limit, most), end: null, ...more });

const PLAIN = {
  history: paged(100),
  results: paged(100),
  problems: paged(1000),
  problem: (id) => ({ id }),
  result: (row) => row,
  listed: ({ runId }) => ({ runId }),
  created: (run) => ({ runId: run.runId }),
  createdStatus: 200,
  /** A JSON.stringify replacer for every answer. */
  rewrite: undefined,
  isCloudflare: false,
};

/** Routes for an API that differs from the plainest one by `changes`. A test may change `runs` as it goes. */
export function speaking(changes, runs = [], setSize = 250) {
  const dialect = { ...PLAIN, ...changes };
  const send = (call, data, status = 200) => {
    const body = JSON.stringify({ ok: true, data }, dialect.rewrite);
    const headers = { "content-encoding": "gzip", ...rateLimit(350, 60) };
    (dialect.isCloudflare ? raw(status, gzipSync(body), headers) : raw(status, body))(call);
  };
  /** A cursor is the place of the page's last item, which `placeOf` keeps steady as the list changes. */
  const list = (
    call,
    { size, end, maxLimit = Infinity },
    all,
    itemOf,
    placeOf = (item) => all.indexOf(item),
  ) => {
    if (call.query.limit > maxLimit) return refuse(400, "INVALID_LIMIT")(call);
    const after = call.query.cursor ? Number(call.query.cursor.replace("+/=", "")) : -Infinity;
    const rest = all.filter((item) => placeOf(item) > after);
    const items = rest.slice(0, size(Number(call.query.limit)));
    const nextCursor = items.length < rest.length ? `+/=${placeOf(items.at(-1))}` : end;
    send(call, { items: items.map(itemOf), nextCursor });
  };
  const ages = new Map();
  const ageOf = ({ run }) => {
    for (const { run: each } of runs.toReversed())
      if (!ages.has(each.runId)) ages.set(each.runId, -ages.size);
    return ages.get(run.runId);
  };
  const problemIds = Array.from({ length: setSize }, (_, index) => `p${index}`);
  return {
    "/usage": (call) => send(call, usage()),
    "/problem-sets/hard2": (call) => list(call, dialect.problems, problemIds, dialect.problem),
    "/runs": (call) => list(call, dialect.history, runs, ({ run }) => dialect.listed(run), ageOf),
    "POST /runs"(call) {
      runs.unshift(runOf(`s2run_${runs.length}`, ".".repeat(JSON.parse(call.body).problemIds.length)));
      send(call, dialect.created(runs[0].run), dialect.createdStatus);
    },
    "*"(call) {
      const found = runs.find(({ run }) => run.runId === call.id);
      if (!found) return refuse(404, "NOT_FOUND")(call);
      if (call.route.endsWith("/results")) list(call, dialect.results, found.results, dialect.result);
      else send(call, found.run);
    },
  };
}
