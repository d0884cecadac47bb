import { z } from "zod";
import { findMembers, isStringLiteral, parseSharingMember } from "../base/json/bytes.ts";
import { KIB } from "../limits/limits.ts";
import { type ProblemSnapshot, problemSnapshot } from "./run-shape.ts";
import { invalidResponse, readingJson, validator } from "./shapes.ts";

const PARAMS = ["data", "params"];
const EMPTY_VALUES = { solverCode: Buffer.from('""'), problems: Buffer.from("[]") };
/** Below this, decoding a value costs less than setting it aside. */
const WORTH_DEFERRING = 4 * KIB;

const validateProblems = validator(z.array(problemSnapshot), [...PARAMS, "problems"]);

type Undecoded = Partial<Record<keyof typeof EMPTY_VALUES, Buffer>>;

/** Cuts a large solver and a long problem list out of a Run's answer, leaving empty values in `rest`. */
export function cutParts(body: Buffer): { rest: Buffer; undecoded: Undecoded } {
  const undecoded: Undecoded = {};
  if (body.length < WORTH_DEFERRING) return { rest: body, undecoded };
  const pieces: Buffer[] = [];
  let from = 0;
  const params = [...readingJson(() => findMembers(body, PARAMS))].sort(([, a], [, b]) => a.start - b.start);
  for (const [key, { start, end }] of params) {
    if (key !== "solverCode" && key !== "problems") continue;
    // A value of the wrong type stays where validation will find it.
    if (end - start < WORTH_DEFERRING || body[start] !== EMPTY_VALUES[key][0]) continue;
    undecoded[key] = body.subarray(start, end);
    pieces.push(body.subarray(from, start), EMPTY_VALUES[key]);
    from = end;
  }
  return { rest: Buffer.concat([...pieces, body.subarray(from)]), undecoded };
}

export interface PartValues {
  /** Text, or, when it is large, a JSON string literal that is safe to copy into an answer. */
  solver: string | Buffer;
  problems: ProblemSnapshot[];
  problemIds: string[];
}

export type Part = keyof PartValues;

/**
 * Nearly all of a Run's bytes, and seldom selected. Each part is validated on first use, which must come in the turn
 * of the event loop in which the answer arrived.
 */
export class RunParts implements PartValues {
  #undecoded: Undecoded | undefined;
  #isSolverValid = false;
  #problems: ProblemSnapshot[] | undefined;

  constructor(
    private readonly decoded: { solverCode: string; problems: ProblemSnapshot[] },
    undecoded: Undecoded,
  ) {
    this.#undecoded = undecoded;
    // Promises that waited long for this answer are in V8's old generation. They would keep its 500 KB alive
    // until a full collection, and so cause twice as many of those.
    if (undecoded.solverCode ?? undecoded.problems) setImmediate(() => this.#release());
  }

  get solver(): string | Buffer {
    const json = this.#bytesOf("solverCode");
    if (!json) return this.decoded.solverCode;
    this.#isSolverValid ||= isStringLiteral(json);
    if (!this.#isSolverValid) throw invalidResponse("has malformed text at data.params.solverCode");
    return json;
  }

  get problems(): ProblemSnapshot[] {
    const json = this.#bytesOf("problems");
    this.#problems ??= json ? decodeProblems(json) : this.decoded.problems;
    return this.#problems;
  }

  get problemIds(): string[] {
    return this.problems.map(({ problemId }) => problemId);
  }

  #bytesOf(member: keyof Undecoded): Buffer | undefined {
    if (!this.#undecoded) throw new Error("A Run's parts were used after the turn in which they arrived");
    return this.#undecoded[member];
  }

  #release(): void {
    this.#undecoded = undefined;
    this.#problems = undefined;
  }
}

/** A Run repeats one 1 KB proof policy for nearly every problem, so they all get the same object. */
function decodeProblems(json: Buffer): ProblemSnapshot[] {
  const parsed = readingJson(() => parseSharingMember(json, "proofPolicy")) as ProblemSnapshot[];
  const problems = validateProblems(parsed);
  // Validation has made a copy for each.
  const usual = problems[0]?.proofPolicy;
  problems.forEach((problem, index) => {
    if (usual && parsed[index]?.proofPolicy === parsed[0]?.proofPolicy) problem.proofPolicy = usual;
  });
  return problems;
}
