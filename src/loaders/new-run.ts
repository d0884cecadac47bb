/** What is checked before a creation is sent, and what is explained after it is refused. */
import type { NewRun } from "../api/client.ts";
import { quoting } from "../api/refusals.ts";
import { cleanId } from "../api/resource.ts";
import { usageResource } from "../api/usage.ts";
import { badInput, Fault } from "../base/fault.ts";
import { BLOCKER_REASONS } from "../rules/blockers.ts";
import { preflight } from "../rules/preflight.ts";
import type { Reads } from "./reads.ts";

const ABOUT_ALLOWANCE = /credit|quota|allowance/i;

function checkedIds(typed: string[], field: string): string[] {
  const ids = new Set<string>();
  for (const text of typed) {
    const id = cleanId(text, `Each of \`${field}\``);
    const refuse = (problem: string) => badInput(`\`${field}\` has ${JSON.stringify(id)}${problem}`);
    if (/[\s,]/.test(id))
      throw refuse(", which looks like several ids in one. Send each as an item of its own.");
    if (field === "problemIds" && ids.has(id)) throw refuse(" twice, which would hold its credits twice.");
    ids.add(id);
  }
  return [...ids];
}

export function checkedInput({ solverName, solverCode, allowedModels, problemIds }: NewRun): NewRun {
  if (problemIds.length === 0) throw badInput("`problemIds` is empty. A Run needs at least one problem.");
  if (solverCode === "") throw badInput("`solverCode` is empty. Check that the file was read.");
  for (const [field, text] of Object.entries({ solverName, solverCode })) {
    if (!text.isWellFormed()) {
      throw badInput(`\`${field}\` holds a lone surrogate, which has no form in UTF-8. Read it as UTF-8.`);
    }
  }
  return {
    solverName,
    solverCode,
    allowedModels: checkedIds(allowedModels, "allowedModels"),
    problemIds: checkedIds(problemIds, "problemIds"),
  };
}

/** The API's refusal may name no cause and gives no time, so usage is asked what stands in the way, and until when. */
export async function explained(error: unknown, input: NewRun, reads: Reads): Promise<unknown> {
  if (!(error instanceof Fault) || error.code === "OUTCOME_UNKNOWN") return error;
  const { upstreamStatus = 0, upstreamCode = "", upstreamMessage } = error.details;
  const isForAllowance = [402, 429].includes(upstreamStatus) || ABOUT_ALLOWANCE.test(upstreamCode);
  if (!isForAllowance && !mayBeForBlocker(error)) return error;

  const usage = await reads.load(usageResource).catch(() => undefined);
  const solverBytes = Buffer.byteLength(input.solverCode);
  const obstacles = usage ? preflight(usage, input.problemIds.length, solverBytes).obstacles : [];
  const isBlocked = obstacles.some(({ code }) => code === "BLOCKED");
  if (!isForAllowance && !isBlocked) return error;
  if (obstacles.length === 0 && error.details.retryAt) return error;
  const times = obstacles.map(({ retryAt }) => retryAt && Date.parse(retryAt));
  const liftsAt = times.every((time) => typeof time === "number") ? times : [];
  const retryAt = Math.max(...liftsAt, error.details.retryAt ?? 0) || undefined;
  const reasons = obstacles.map(({ message }) => message).join(" ") || "Its daily limits may be used up.";
  const advice = retryAt
    ? `Try again at ${new Date(retryAt).toISOString()}.`
    : "It is not known when that will change.";
  return new Fault(error.code, quoting(`The API refused the Run. ${reasons} ${advice}`, upstreamMessage), {
    ...error.details,
    retryAt,
    retryable: retryAt !== undefined,
  });
}

/** Which status a blocker causes is not documented. So any refusal may be one, unless it is about something else. */
function mayBeForBlocker({ code, details: { isFromApi, upstreamCode = "" } }: Fault): boolean {
  if (Object.hasOwn(BLOCKER_REASONS, upstreamCode)) return true;
  return (
    isFromApi === true && ["FORBIDDEN", "UPSTREAM_REJECTED"].includes(code) && !/scope/i.test(upstreamCode)
  );
}
