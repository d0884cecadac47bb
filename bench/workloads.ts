import assert from "node:assert/strict";
import { RUN_FIELDS, USAGE_FIELDS, usage } from "../test/support/fixtures.ts";
import { RUNS } from "./data.ts";
import type { Workload } from "./load.ts";

const SUMMARY = "summary { accepted rejected errors notAttempted }";
export const PROGRESS_FIELDS = `status progress { completedProblems totalProblems } ${SUMMARY}`;
const TWENTY = Array.from({ length: 20 }, (_, index) => index);

/** The peers pass the API's lower-case words through, where we have enums. */
const normalised = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), (key, inner) =>
    key === "status" || key === "track" ? inner.toLowerCase() : inner,
  );

function workload(
  query: string,
  data: unknown,
  key: Workload["key"] = (request) => `sair_${request}`,
): Workload {
  const body = JSON.stringify({ query });
  return { body: () => body, key, check: (answer) => assert.deepEqual(normalised(answer), { data }) };
}

const { large, done } = RUNS;

export const WORKLOADS = {
  small: workload(`{ usage { ${USAGE_FIELDS} } run(id: "small") { ${RUN_FIELDS} } }`, {
    usage: usage(),
    run: RUNS.small,
  }),
  progress: workload(`{ run(id: "large") { ${PROGRESS_FIELDS} } }`, {
    run: { status: large.status, progress: large.progress, summary: large.summary },
  }),
  whole: workload(`{ run(id: "large") { ${RUN_FIELDS} } }`, { run: large }),
  dashboard: workload(
    `{ usage { ${USAGE_FIELDS} } ${TWENTY.map((n) => `run${n}: run(id: "done-${n}") { ...Row }`).join(" ")} }
    fragment Row on Run { status ${SUMMARY} credits { rate held charged } }`,
    {
      usage: usage(),
      ...Object.fromEntries(
        TWENTY.map((n) => [`run${n}`, { status: done.status, summary: done.summary, credits: done.credits }]),
      ),
    },
    () => "sair_dashboard",
  ),
};
