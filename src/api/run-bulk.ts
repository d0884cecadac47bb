import { z } from "zod";
import { findMembers, isStringLiteral, parseSharingMember } from "../base/json/bytes.ts";
import { KIB } from "../base/limits.ts";
import { type ProblemSnapshot, problemSnapshot } from "./run-shape.ts";
import { invalidResponse, readingJson, validator } from "./shapes.ts";

const PARAMS = ["data", "params"];
const EMPTY_VALUES = { solverCode: Buffer.from('""'), problems: Buffer.from("[]") };
/** Below this, decoding a value costs less than setting it aside. */
const WORTH_DEFERRING = 4 * KIB;

const validateProblems = validator(z.array(problemSnapshot), [...PARAMS, "problems"]);

type Deferred = Partial<Record<keyof typeof EMPTY_VALUES, Buffer>>;

/** Cuts a large solver and a long problem list out of a Run's answer, leaving empty values in `rest`. */
export function cutBulk(body: Buffer): { rest: Buffer; deferred: Deferred } {
  const deferred: Deferred = {};
  if (body.length < WORTH_DEFERRING) return { rest: body, deferred };
  const pieces: Buffer[] = [];
  let from = 0;
  const params = [...readingJson(() => findMembers(body, PARAMS))].sort(([, a], [, b]) => a.start - b.start);
  for (const [key, { start, end }] of params) {
    if (key !== "solverCode" && key !== "problems") continue;
    // A value of the wrong type stays where validation will find it.
    if (end - start < WORTH_DEFERRING || body[start] !== EMPTY_VALUES[key][0]) continue;
    deferred[key] = body.subarray(start, end);
    pieces.push(body.subarray(from, start), EMPTY_VALUES[key]);
    from = end;
  }
  return { rest: Buffer.concat([...pieces, body.subarray(from)]), deferred };
}

/** A Run's solver and problems: nearly all of its bytes, and seldom selected. Each is validated on first use. */
export class RunBulk {
  /** Set once either part has failed validation. */
  isDamaged = false;
  #solverIsValid = false;
  #problems: ProblemSnapshot[] | undefined;
  #problemsById: Map<string, ProblemSnapshot> | undefined;

  constructor(
    private readonly decoded: { solverCode: string; problems: ProblemSnapshot[] },
    private readonly deferred: Deferred,
  ) {}

  /** Whether it holds on to the API's whole answer. */
  get isDeferred(): boolean {
    return (this.deferred.solverCode ?? this.deferred.problems) !== undefined;
  }

  /** The solver as text, or, when it is large, as a JSON string literal that is safe to copy into an answer. */
  solver(): string | Buffer {
    const json = this.deferred.solverCode;
    if (!json) return this.decoded.solverCode;
    this.#solverIsValid ||= isStringLiteral(json);
    if (this.#solverIsValid) return json;
    this.isDamaged = true;
    throw invalidResponse("has malformed text at data.params.solverCode");
  }

  problems(): ProblemSnapshot[] {
    const json = this.deferred.problems;
    try {
      this.#problems ??= json ? decodeProblems(json) : this.decoded.problems;
      return this.#problems;
    } catch (error) {
      this.isDamaged = true;
      throw error;
    }
  }

  problem(problemId: string): ProblemSnapshot | undefined {
    this.#problemsById ??= new Map(this.problems().map((problem) => [problem.problemId, problem]));
    return this.#problemsById.get(problemId);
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
