import fc from "fast-check";
import { expect, test } from "vitest";
import { resultRow } from "../../src/api/lists.ts";
import { acceptanceOf } from "../../src/rules/acceptance.ts";
import { unsolvedProblemIds } from "../../src/rules/unsolved.ts";

const JUDGE_WORDS = ["accepted", "incorrect", "incomplete_proof", "unparsed", "not_attempted"];

/** What really became of a problem: the solver's claim, and the judge's word. */
const fate = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constantFrom("true", "false", true, false), fc.constant("accepted")) },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constantFrom("true", false),
      fc.constantFrom("incorrect", "incomplete_proof", "policy_violation"),
    ),
  },
  {
    weight: 2,
    arbitrary: fc.constantFrom(
      ["error", null],
      ["error", "error"],
      [null, "error"],
      [null, "unparsed"],
      [null, "not_attempted"],
    ),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constant("proved"), fc.constantFrom("accepted", "incorrect")) },
);

/** Each gives the judge's part of a record, and whether it is in a form that the gateway knows. */
const JUDGE_FIELDS = {
  text: (word) => [{ status: word }, JUDGE_WORDS.includes(word)],
  capitals: (word) => [{ judge: { outcome: word?.toUpperCase() } }, JUDGE_WORDS.includes(word)],
  flag: (word) => [{ is_accepted: word === "accepted" }, true],
  nestedFlag: (word) => [{ result: { accepted: word === "accepted" } }, true],
  foreign: (word) => [{ grade: word === "accepted" ? "pass" : "fail" }, false],
  absent: () => [{}, false],
};

const DECOYS = {
  flags: ({ coin }) => ({ usedModel: coin, notAccepted: coin }),
  intake: () => ({ submission: { status: "accepted" } }),
  intakeOfClaims: (_, verdict) => ({ upload: verdict === null || verdict === "error" ? null : "accepted" }),
  deep: ({ word }) => ({ attempts: [word], log: { first: { status: word } } }),
  // Nothing tells these two from the judge's field but that field itself, so they come only beside it.
  mimicText: ({ word }) => ({ firstAttempt: word }),
  mimicFlag: ({ coin }) => ({ cache: { accepted: coin } }),
};

const world = fc.record({
  problems: fc.array(
    fc.record({
      fate,
      endsAt: fc.nat(9),
      coin: fc.boolean(),
      word: fc.constantFrom("accepted", "incorrect", null),
    }),
    { minLength: 1, maxLength: 8 },
  ),
  judgeField: fc.constantFrom(...Object.keys(JUDGE_FIELDS)),
  decoys: fc.subarray(Object.keys(DECOYS), { maxLength: 2 }),
  isFinished: fc.boolean(),
  summaryAt: fc.nat(12),
  lag: fc.constantFrom(0, 0, 0, -3, -1, 1, 3),
  listsUnreached: fc.boolean(),
});

/** The API's two answers. A finished Run's results are read after its end, but the last may be missing. */
function answersIn({ problems, judgeField, decoys, isFinished, summaryAt, lag, listsUnreached }) {
  const finishedLag = listsUnreached ? 0 : Math.min(lag, 0);
  const rowsAt = summaryAt + (isFinished ? finishedLag : lag);
  const all = problems.map((problem, index) => ({ ...problem, problemId: `p${index}` }));
  const counted = all.filter(({ endsAt }) => endsAt <= summaryAt);
  const judge = ({ fate }) => JUDGE_FIELDS[judgeField](fate[1]);
  const isRecognisable = all.some(
    (one) => one.endsAt <= rowsAt && (isFinished || one.fate[0] !== null) && judge(one)[1],
  );
  const shown = decoys.filter((name) => isRecognisable || !name.startsWith("mimic"));
  const rows = all.flatMap((problem) => {
    const {
      problemId,
      endsAt,
      fate: [verdict],
    } = problem;
    if (endsAt > rowsAt) return listsUnreached ? { problemId } : [];
    const extras = shown.map((name) => DECOYS[name](problem, verdict));
    return Object.assign({ problemId, verdict }, ...extras, judge(problem)[0]);
  });
  const winners = (isFinished ? counted : all).filter(({ fate }) => fate[1] === "accepted");
  return {
    run: {
      finishedAt: isFinished ? "2026-10-05T09:01:00Z" : null,
      progress: { completedProblems: counted.length },
      summary: { accepted: counted.filter((problem) => winners.includes(problem)).length },
    },
    rows: rows.map((row) => resultRow.parse(row)),
    problemIds: all.map(({ problemId }) => problemId),
    acceptedIds: winners.map(({ problemId }) => problemId),
    isPlain: isFinished && lag >= 0 && isRecognisable && shown.every((name) => /flags|deep/.test(name)),
  };
}

test("no reading of any Run gives a wrong `accepted`, and many results get an answer", () => {
  const seen = { finished: { true: 0, false: 0, null: 0 }, active: { true: 0, false: 0, null: 0 } };
  fc.assert(
    fc.property(world, (generated) => {
      const { run, rows, problemIds, acceptedIds, isPlain } = answersIn(generated);
      const { outcomes, basis } = acceptanceOf(run, rows);
      const { isFinished } = generated;
      const isWrong = ({ problemId, accepted }) => accepted === !acceptedIds.includes(problemId);
      expect(outcomes.filter(isWrong)).toEqual([]);
      if (isPlain) expect(basis.isEstablished).toBe(true);

      const unsolved = unsolvedProblemIds(problemIds, isFinished, outcomes, run.progress.completedProblems);
      if (unsolved && isFinished)
        expect(unsolved).toEqual(problemIds.filter((id) => !acceptedIds.includes(id)));
      for (const { accepted, isResult } of outcomes)
        if (isResult) seen[isFinished ? "finished" : "active"][accepted]++;
    }),
    { seed: 3, numRuns: 20_000 },
  );
  for (const counts of Object.values(seen)) {
    expect(Math.min(counts.true, counts.false)).toBeGreaterThan(3_000);
    expect(counts.true + counts.false).toBeGreaterThan(counts.null * 0.75);
  }
});
