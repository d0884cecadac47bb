import fc from "fast-check";
import { expect, test } from "vitest";
import { resultRow } from "../../src/api/lists.ts";
import { acceptanceOf } from "../../src/rules/acceptance.ts";
import { attemptsOf } from "../../src/rules/attempts.ts";
import { unsolvedProblemIds } from "../../src/rules/unsolved.ts";

const JUDGE_WORDS = ["accepted", "incorrect", "incomplete_proof", "malformed", "unparsed", "not_attempted"];

const claim = fc.constantFrom("true", "false", true, false);
const fateOf = (weight, verdict, words, outcome) => ({
  weight,
  arbitrary: fc.tuple(verdict, fc.constantFrom(...words), fc.constant(outcome)),
});
const noClaim = fc.constantFrom(null, "error");

/** What really became of a problem: the solver's claim, the judge's word, and the count that it adds to. */
const fate = fc.oneof(
  fateOf(16, claim, ["accepted"], "ACCEPTED"),
  fateOf(10, claim, ["incorrect", "incomplete_proof", "malformed", "policy_violation"], "REJECTED"),
  fateOf(2, noClaim, ["unparsed"], "REJECTED"),
  fateOf(3, fc.constant("error"), [null, "error"], "ERROR"),
  fateOf(1, fc.constant(null), ["error"], "ERROR"),
  // The judge can fail after a claim.
  fateOf(2, claim, [null, "error"], "ERROR"),
  fateOf(2, fc.constant(null), ["not_attempted"], "NOT_ATTEMPTED"),
  fateOf(2, fc.constant("proved"), ["accepted"], "ACCEPTED"),
  fateOf(2, fc.constant("proved"), ["incorrect"], "REJECTED"),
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
  /** From this time on, every problem is an error. */
  outageAt: fc.constantFrom(99, 99, 99, 99, 0, 5),
});

/** The API's two answers. Even a finished Run's last results may be missing, or still be placeholders. */
function answersIn({ problems, judgeField, decoys, isFinished, summaryAt, lag, listsUnreached, outageAt }) {
  const rowsAt = summaryAt + (isFinished ? Math.min(lag, 0) : lag);
  const all = problems.map((problem, index) => ({
    ...problem,
    problemId: `p${index}`,
    fate: problem.endsAt < outageAt ? problem.fate : [problem.coin ? "true" : "error", null, "ERROR"],
  }));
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
  const count = (outcome) => counted.filter(({ fate }) => fate[2] === outcome).length;
  return {
    run: {
      finishedAt: isFinished ? "2026-10-05T09:01:00Z" : null,
      progress: { completedProblems: counted.length },
      summary: {
        accepted: count("ACCEPTED"),
        rejected: count("REJECTED"),
        errors: count("ERROR"),
        notAttempted: count("NOT_ATTEMPTED"),
      },
    },
    rows: rows.map((row) => resultRow.parse(row)),
    problemIds: all.map(({ problemId }) => problemId),
    fates: new Map((isFinished ? counted : all).map(({ problemId, fate }) => [problemId, fate])),
    isPlain: isFinished && lag >= 0 && isRecognisable && shown.every((name) => /flags|deep/.test(name)),
  };
}

test("no reading of any Run gives a wrong `accepted`, `outcome` or word, and many results get an answer", () => {
  const seen = { finished: { true: 0, false: 0, null: 0 }, active: { true: 0, false: 0, null: 0 } };
  const outcomes = { ACCEPTED: 0, REJECTED: 0, ERROR: 0, NOT_ATTEMPTED: 0 };
  fc.assert(
    fc.property(world, (generated) => {
      const { run, rows, problemIds, fates, isPlain } = answersIn(generated);
      const { judgements, contradictsSummary } = acceptanceOf(run, rows);
      const results = rows.map(({ problemId }, index) => ({ problemId, judgement: judgements[index] }));
      const { isFinished } = generated;
      const isAccepted = (problemId) => fates.get(problemId)?.[2] === "ACCEPTED";
      const isWrong = ({ problemId, judgement: { accepted, outcome, judgeStatus } }) =>
        accepted === !isAccepted(problemId) ||
        (outcome !== null &&
          (outcome !== fates.get(problemId)?.[2] || accepted !== (outcome === "ACCEPTED"))) ||
        (isPlain && judgeStatus !== null && judgeStatus.toLowerCase() !== fates.get(problemId)[1]);
      expect(results.filter(isWrong)).toEqual([]);
      if (isPlain)
        expect(judgements.filter(({ isResult, accepted }) => isResult && accepted === null)).toEqual([]);
      if (isPlain) expect(contradictsSummary).toBe(false);

      const unsolved = unsolvedProblemIds(attemptsOf(run, problemIds, results));
      if (unsolved && isFinished) expect(unsolved).toEqual(problemIds.filter((id) => !isAccepted(id)));
      for (const { accepted, outcome, isResult } of judgements) {
        if (isResult) seen[isFinished ? "finished" : "active"][accepted]++;
        if (outcome) outcomes[outcome]++;
      }
    }),
    { seed: 3, numRuns: 20_000 },
  );
  for (const counts of Object.values(seen)) {
    expect(Math.min(counts.true, counts.false)).toBeGreaterThan(3_000);
    expect(counts.true + counts.false).toBeGreaterThan(counts.null * 0.75);
  }
  expect(Math.min(...Object.values(outcomes))).toBeGreaterThan(300);
});
