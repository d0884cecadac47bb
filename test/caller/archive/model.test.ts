import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { randomFrom } from "../../../src/demo/catalogue.ts";
import { fakeAccount, PROBLEM_IDS, runOf } from "../../support/account.ts";
import { gatewayFor } from "../../support/gateway.ts";
import { drop, raw, refuse, scriptedApi } from "../../support/scripted-api.ts";
import { filesIn, temporaryFolder } from "../../support/temporary-folder.ts";

const OUTCOMES = { "+": "ACCEPTED", "-": "REJECTED", "~": "REJECTED", "!": "ERROR", _: "NOT_ATTEMPTED" };
const SET = PROBLEM_IDS.slice(0, 16);
const IDS = "all: solvers(runs: null) { solvers { runs { id } } }";

/** The results of some Runs, newest first, straight from their marks. */
const resultsOf = (runs) =>
  runs.flatMap(({ id, from, marks }) =>
    [...marks].flatMap((mark, index) =>
      mark === "." ? [] : { id, problemId: `p${from + index}`, mark, index },
    ),
  );

function standingOf(runs, problemId) {
  const own = resultsOf(runs).filter((result) => result.problemId === problemId);
  const { mark } = own.find(({ mark }) => "+-~".includes(mark)) ?? own[0] ?? {};
  return mark && ({ "+": "accepted", "!": "errored" }[mark] ?? "failed");
}

const bySolver = (runs) =>
  [...new Set(runs.map(({ solver }) => solver))].map((solver) => runs.filter((run) => run.solver === solver));
const timeOf = ({ id, index }) => (Number(id.slice(1)) * 7 + index * 3) % 10;

/** Each question, and its answer for a list of Runs. */
const QUESTIONS = [
  [
    'solvers(runs: null) { solvers { score { accepted errored attempts } coverage(setId: "hard2") { failed pending } } }',
    (runs) => ({
      solvers: bySolver(runs).map((own) => {
        const having = (standing) => SET.filter((id) => standingOf(own, id) === standing);
        const pending = SET.filter((id) => own.some(({ from, marks }) => marks[id.slice(1) - from] === "."));
        return {
          score: {
            accepted: having("accepted").length,
            errored: having("errored").length,
            attempts: resultsOf(own).length,
          },
          coverage: { failed: having("failed").filter((id) => !pending.includes(id)), pending },
        };
      }),
    }),
  ],
  [
    "results(orderBy: SLOWEST, first: 40) { totalCount nodes { outcome errorSnippet problem { problemId position } run { id } } }",
    (runs) => ({
      totalCount: resultsOf(runs).length,
      nodes: resultsOf(runs)
        .sort((a, b) => timeOf(b) - timeOf(a))
        .slice(0, 40)
        .map(({ id, problemId, mark, index }) => ({
          outcome: OUTCOMES[mark],
          errorSnippet: `${id} ${index}`,
          problem: { problemId, position: index },
          run: { id },
        })),
    }),
  ],
  [
    'problems(setId: "hard2", first: 16) { nodes { isSolved results { outcome } } }',
    (runs) => ({
      nodes: SET.map((problemId) => {
        const own = resultsOf(runs).filter((result) => result.problemId === problemId);
        return {
          isSolved: own.some(({ mark }) => mark === "+"),
          results: own.map(({ mark }) => ({ outcome: OUTCOMES[mark] })),
        };
      }),
    }),
  ],
];

async function simulate(seed) {
  const random = randomFrom(`model ${seed}`);
  // Apart from the other choices, since how many files there are depends on timing.
  const lossy = randomFrom(`files ${seed}`);
  const below = (count) => Math.floor(random() * count);
  const pick = (options) => options[below(options.length)];
  const folder = temporaryFolder();
  const account = fakeAccount();
  account.pageSize = pick([4, 10, 25]);
  /** Every Run there has been, newest first. */
  const runs = [];
  let fault = () => undefined;
  const api = await scriptedApi({ "*": (call) => (fault(call) ?? account.reply)(call) });
  const start = () =>
    gatewayFor({}, { SAIR_API_URL: api.url, CACHE_DIR: folder, CACHE_MAX_MB: pick(["1", "128"]) });
  const gateways = [await start(), await start()];

  function publish() {
    const entries = runs
      .filter(({ isRemoved }) => !isRemoved)
      .map(({ id, marks, solver, from, createdAt, charged }) => {
        const entry = runOf(id, marks, { solver, from, createdAt, credits: { charged } });
        for (const [index, row] of entry.results.entries())
          Object.assign(row, { elapsedMs: timeOf({ id, index }), errorSnippet: `${id} ${index}` });
        return entry;
      });
    account.runs.splice(0, Infinity, ...entries);
  }

  function create(isActive) {
    // An active Run's result with no claim can't be told from a placeholder, so those come only in finished Runs.
    const fate = pick([
      "++++",
      "!!!!",
      Array.from({ length: 4 }, () => pick(isActive ? "++-!" : "++-!~_")).join(""),
    ]);
    runs.unshift({
      id: `r${runs.length}`,
      solver: `v${below(3)}`,
      from: below(13),
      createdAt: new Date(Date.UTC(2026, 7, 1, runs.length)).toISOString(),
      fate,
      marks: isActive ? "...." : fate,
      charged: isActive ? null : 0.1,
    });
  }

  const changes = [
    () => Array.from({ length: pick([1, 3, 30]) }, () => create(false)),
    () => create(true),
    function advance() {
      for (const run of runs.filter(({ isRemoved }) => !isRemoved)) {
        const completed = run.marks.replaceAll(".", "").length;
        if (completed === 4) run.charged = 0.1;
        run.marks = run.fate.slice(0, completed + 1 + below(2)).padEnd(4, ".");
      }
    },
    function remove() {
      for (const run of [pick(runs), pick(runs.slice(0, 4))]) if (run) run.isRemoved = true;
    },
    async function restart() {
      const which = below(2);
      await gateways[which].gateway.stop();
      gateways[which] = await start();
    },
    function loseFiles() {
      for (const path of filesIn(folder).sort()) if (lossy() < 0.3) rmSync(path, { force: true });
    },
  ];

  /** From some call on, one call or all of them fail. */
  function faultSoon() {
    const [reply, lasts] = [
      pick([refuse(500, "OOPS"), refuse(404, "NOT_FOUND"), raw(200, "{"), drop]),
      pick([1, Infinity]),
    ];
    const from = api.calls.length + below(8);
    const isUnavailable = lasts === Infinity;
    // One Run's 404 among answers is what a removal looks like, so a 404 comes only as an outage.
    const once = pick([refuse(500, "OOPS"), raw(200, "{")]);
    fault = (call) => {
      const index = api.calls.lastIndexOf(call);
      return index < from || index >= from + lasts ? undefined : isUnavailable ? reply : once;
    };
  }

  const totals = { answered: 0, failed: 0 };
  async function ask(gateway, { mayFail, mayKeepRemoved }) {
    const [text, answerFor] = pick(QUESTIONS);
    const callsBefore = api.calls.length;
    const { data, errors } = await gateway.query(`{ ${IDS} answer: ${text} }`);
    // An older Run that was removed may be found out in mid-answer, when its results have to be read.
    const metRemoved = runs.some(
      ({ id, isRemoved }) => isRemoved && api.called().includes(`/runs/${id}/results`, callsBefore),
    );
    if (metRemoved && mayKeepRemoved) {
      expect(mayFail ? [] : (errors ?? []).filter(({ path }) => path.at(-1) !== "errorSnippet")).toEqual([]);
      return;
    }
    if (errors) {
      expect(errors.filter(({ extensions }) => !mayFail && extensions.code !== "LIMIT_EXCEEDED")).toEqual([]);
      return void totals.failed++;
    }
    const shown = new Set(data.all.solvers.flatMap((solver) => solver.runs.map(({ id }) => id)));
    const present = runs.filter(({ isRemoved }) => !isRemoved);
    const firstPage = present.filter(({ id }) => !account.unlisted.has(id)).slice(0, account.pageSize);
    const isBelowFirstPage = (run) =>
      firstPage.length === account.pageSize && runs.indexOf(run) > runs.indexOf(firstPage.at(-1));
    const expected = runs.filter((run) => {
      if (run.isRemoved) return mayKeepRemoved && isBelowFirstPage(run) && shown.has(run.id);
      return !account.unlisted.has(run.id) || shown.has(run.id);
    });
    expect([...shown].sort()).toEqual(expected.map(({ id }) => id).sort());
    expect(data.answer).toEqual(answerFor(expected));
    totals.answered++;
  }

  for (let step = 0; step < 40; step++) {
    for (let count = 1 + below(2); count > 0; count--) await pick(changes)();
    publish();
    account.unlisted = new Set(
      random() < 0.25
        ? runs
            .slice(0, 3)
            .filter(() => random() < 0.6)
            .map(({ id }) => id)
        : [],
    );
    const mayFail = random() < 0.25;
    if (mayFail) faultSoon();
    const [one, other] = random() < 0.5 ? gateways : gateways.toReversed();
    const options = { mayFail, mayKeepRemoved: true };
    await Promise.all((random() < 0.3 ? [one, other, one] : [one]).map((gateway) => ask(gateway, options)));
    fault = () => undefined;
    if (random() < 0.9) continue;
    const events = await one.subscribe("subscription { syncArchive { isComplete } }").ended;
    expect(events.at(-1)).toEqual({ data: { syncArchive: { isComplete: true } } });
    await ask(one, { mayFail: false, mayKeepRemoved: false });
  }
  return totals;
}

test.each([1, 2, 15, 17, 20])(
  "every answer equals one worked out from the account (seed %i)",
  { timeout: 120_000 },
  async (seed) => {
    const { answered, failed } = await simulate(seed);
    expect(answered).toBeGreaterThan(2 * failed + 20);
  },
);
