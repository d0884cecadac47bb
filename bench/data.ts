import { activeRun, finishedRun, largeParams } from "../test/support/fixtures.ts";

const usual = largeParams();

/** The stub API's Runs. What follows a dash in an id is ignored, so `done-1` and `done-2` are alike. */
export const RUNS = {
  small: activeRun("small"),
  large: activeRun("large", { params: usual }),
  large10: activeRun("large10", { params: largeParams(10) }),
  done: finishedRun("done", {
    params: usual,
    progress: { completedProblems: 100, totalProblems: 100 },
    summary: { accepted: 75, rejected: 25 },
  }),
};

/** The results of `done`. */
export const RESULTS = usual.problems.map(({ problemId }, index) => ({
  problemId,
  verdict: "true",
  status: index % 4 === 0 ? "incorrect" : "accepted",
  elapsedMs: 1234,
  errorSnippet: null,
}));
