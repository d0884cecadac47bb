import { VERSION } from "../../base/version.ts";
import { LIMITS } from "../../limits/limits.ts";
import type { Acceptance } from "../../rules/acceptance.ts";
import type { Calls } from "./calls.ts";
import type { Fields } from "./fields.ts";
import { type Finding, skipped } from "./findings.ts";
import type { Survey } from "./probes.ts";
import { ROUTES, type Route } from "./routes.ts";

const WIDTH = 79;
const MAX_FIELDS_PER_ROUTE = 60;
const ROUTE_NAMES = Object.keys(ROUTES) as Route[];

const duration = (ms: number) => (ms < 999.5 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** Wraps `text` in the column to the right of `label`. */
function beside(label: string, text: string): string {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - label.length - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return label + lines.join(`\n${" ".repeat(label.length)}`);
}

function row(title: string, { state, text }: Finding, time = ""): string {
  return beside(`  ${state.padEnd(9)}${title.padEnd(12)}${time.padStart(7)}  `, text);
}

function acceptanceFinding(acceptance: Acceptance | undefined, fields: Fields): Finding {
  const results = acceptance?.judgements.filter(({ isResult }) => isResult) ?? [];
  if (!acceptance || results.length === 0) return skipped("Needs a Run and all its results.");
  const inDoubt = "null for some of this Run's results.";
  if (results.some(({ accepted }) => accepted === null))
    return { state: "note", text: `Not established: RunResult.accepted and outcome are ${inDoubt}` };
  const { field } = acceptance;
  const basis = field ? `from the field ${fields.pathOf(field)}` : "by counting, with no judge's field";
  return results.some(({ outcome }) => outcome === null)
    ? { state: "note", text: `Established ${basis}. Outcomes are not: RunResult.outcome is ${inDoubt}` }
    : { state: "ok", text: `Established ${basis}. So are outcomes.` };
}

function budgetOf({ window }: Calls): string {
  if (!window) return "The API states none.";
  const resetsIn = Math.max(Math.round((window.resetAt - Date.now()) / 1000), 0);
  const wait = resetsIn < 120 ? `${resetsIn} s` : `${Math.round(resetsIn / 60)} min`;
  return `${window.remaining}${window.limit ? ` of ${window.limit}` : ""} calls left. It resets in ${wait}.`;
}

function fieldLines(route: Route, fields: Fields): string[] {
  const entries = [
    ...[...fields.differingIn(route)].map(([path, problem]) => [`! ${path}`, problem] as const),
    ...[...fields.unknownIn(route)].map(
      ([path, types]) => [`+ ${path}`, [...types].sort().join(" | ")] as const,
    ),
  ];
  if (entries.length === 0) return [];
  const shown = entries.slice(0, MAX_FIELDS_PER_ROUTE);
  const width = Math.min(Math.max(...shown.map(([path]) => path.length)), WIDTH / 2);
  return [
    `GET ${ROUTES[route].path}`,
    ...shown.map(([path, text]) => `  ${path.padEnd(width)}  ${text}`),
    ...(entries.length > shown.length ? [`  and ${entries.length - shown.length} more`] : []),
  ];
}

function fieldsBlock(fields: Fields): string {
  const lines = ROUTE_NAMES.flatMap((route) => fieldLines(route, fields));
  if (lines.length === 0) return "The answers had no field that we don't know.";
  const legend =
    "For a bug report: fields that we don't know (+), or that differ (!). It holds no value of your account. " +
    "A * stands for a name that might be one.";
  return [
    beside("", legend),
    "",
    "```",
    `sair-graphql ${VERSION}, Node ${process.version}`,
    ...lines,
    "```",
  ].join("\n");
}

export function reportOf(
  { findings, acceptance }: Survey,
  { calls, fields, elapsedMs }: { calls: Calls; fields: Fields; elapsedMs: number },
): string {
  const routeRows = ROUTE_NAMES.map((route) => {
    const times = calls.sent.filter((call) => call.route === route).map(({ ms }) => ms);
    return row(ROUTES[route].title, findings[route], times.length > 0 ? duration(Math.max(...times)) : "");
  });
  const count = (state: Finding["state"]) =>
    ROUTE_NAMES.filter((route) => findings[route].state === state).length;
  const [broken, untried] = [count("BROKEN"), count("skipped")];
  const allWell = untried > 0 ? "Nothing is broken. Check again once you have a Run." : "Nothing is broken.";
  return [
    [...routeRows, row("Acceptance", acceptanceFinding(acceptance, fields))].join("\n"),
    `  Calls    ${calls.sent.length} of at most ${LIMITS.checkCalls}, all reads, in ${duration(elapsedMs)}.\n` +
      `  Budget   ${budgetOf(calls)}`,
    fieldsBlock(fields),
    broken > 0
      ? `${broken} of ${ROUTE_NAMES.length} routes ${broken === 1 ? "is" : "are"} broken. If that lasts, report all of the above.`
      : allWell,
  ].join("\n\n");
}
