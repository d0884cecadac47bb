import { activeRun, finishedRun, SMALL_POLICY, snapshots, usage } from "./fixtures.ts";
import { ok, refuse } from "./scripted-api.ts";

export const PROBLEM_IDS = snapshots(200).map(({ problemId }) => problemId);

/** A finished Run and its results. Each letter is a problem: accepted, rejected or error. */
export function judgedRun(runId, letters, changes = {}, firstProblem = 0) {
  const problems = snapshots(firstProblem + letters.length, SMALL_POLICY).slice(firstProblem);
  const count = (letter) => letters.split(letter).length - 1;
  const status = { a: "accepted", r: "incorrect", e: "error" };
  const rows = [...letters.replaceAll("-", "")].map((letter, index) => ({
    problemId: problems[index].problemId,
    verdict: letter === "e" ? "error" : "true",
    status: status[letter],
  }));
  const run = (letters.includes("-") ? activeRun : finishedRun)(runId, {
    progress: { completedProblems: rows.length, totalProblems: letters.length },
    summary: { accepted: count("a"), rejected: count("r"), errors: count("e") },
    ...changes,
    params: { problems, ...changes.params },
  });
  return { run, rows };
}

/** Counts calls in windows, as the API does. `skewMs` is how far its clock is ahead. */
export function callLimit(limit, windowMs, { skewMs = 0, jitter = () => 0, startedAt = Date.now() } = {}) {
  const used = new Map();
  return () => {
    const window = Math.floor((Date.now() - startedAt) / windowMs);
    used.set(window, (used.get(window) ?? 0) + 1);
    const reset = Math.ceil((startedAt + (window + 1) * windowMs + skewMs) / 1000) + jitter();
    return {
      used,
      isOver: used.get(window) > limit,
      headers: {
        date: new Date(Date.now() + skewMs).toUTCString(),
        "x-ratelimit-limit": `${limit}`,
        "x-ratelimit-remaining": `${Math.max(limit - used.get(window), 0)}`,
        "x-ratelimit-reset": `${reset}`,
      },
    };
  };
}

/**
 * Answers every read from `entries`, newest first, which a test may change as it goes. An entry is
 * `{ run, rows }`, or a function that gives one for the present moment.
 */
export function account(entries, limit = () => ({})) {
  return (call) => {
    const { headers, isOver } = limit();
    if (isOver) return refuse(429, "RATE_LIMITED", "Slow down.", headers)(call);
    const all = entries.map((entry) => (typeof entry === "function" ? entry() : entry));
    const paged = (items) => {
      const [start, size] = [Number(call.query.cursor ?? 0), Number(call.query.limit)];
      return {
        items: items.slice(start, start + size),
        nextCursor: start + size < items.length ? `${start + size}` : null,
      };
    };
    const found = all.find(({ run }) => run.runId === call.id);
    const reserved = all.filter(({ run }) => run.credits.charged === null).length;
    const data = {
      usage: () => usage({ credits: { reserved }, activity: { runsCreated: { total: all.length } } }),
      "problem-sets": () => ({ items: PROBLEM_IDS.map((id) => ({ id })) }),
      runs() {
        if (!call.id) return paged(all.map(({ run }) => ({ runId: run.runId })));
        return call.route.endsWith("/results") ? found && paged(found.rows) : found?.run;
      },
    }[call.route.split("/")[1]]();
    return (data ? ok(data, headers) : refuse(404, "NOT_FOUND", "No.", headers))(call);
  };
}
