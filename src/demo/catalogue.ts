import { KNOWN_PROBLEM_SETS } from "../api/lists.ts";

const PROBLEMS_PER_SET = 200;

/** The same numbers in [0, 1) for the same seed, so that the demo looks the same at every start. */
export function randomFrom(seed: string): () => number {
  let state = [...seed].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), 7);
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  };
}

function term(operations: number, random: () => number, isNested = false): string {
  if (operations === 0) return "xyzw".charAt(Math.floor(random() * 4));
  const left = Math.floor(random() * operations);
  const text = `${term(left, random, true)} ◇ ${term(operations - 1 - left, random, true)}`;
  return isNested ? `(${text})` : text;
}

/** The equations are random, and `holds` is a coin toss rather than mathematics. */
function makeProblem(setId: string, index: number) {
  const random = randomFrom(`${index} ${setId}`);
  const equation = () => {
    const left = Math.floor(random() * 3);
    return {
      name: `Equation${1 + Math.floor(random() * 4_000)}`,
      text: `${term(left, random)} = ${term(4 - left, random)}`,
    };
  };
  const holds = random() < 0.5;
  const [lhs, rhs] = [equation(), equation()];
  return { id: `${setId}_${holds}_${String(index + 1).padStart(4, "0")}`, holds, lhs, rhs };
}

export type DemoProblem = ReturnType<typeof makeProblem>;

export const PROBLEM_SETS = new Map(
  KNOWN_PROBLEM_SETS.map((id) => [
    id,
    Array.from({ length: PROBLEMS_PER_SET }, (_, index) => makeProblem(id, index)),
  ]),
);

export const PROBLEMS = new Map([...PROBLEM_SETS.values()].flat().map((problem) => [problem.id, problem]));

const NAMESPACES = [
  "Magma",
  "Eq",
  "Nat",
  "Fin",
  "List",
  "Bool",
  "Exists",
  "Function",
  "Decidable",
  "Classical",
];

/** Made up, and about as large as the real default policy. */
const PROOF_POLICY = {
  allowedAxioms: ["propext", "Quot.sound", "Classical.choice"],
  allowedDeclarations: ["rfl"],
  allowedDeclarationPrefixes: NAMESPACES.flatMap((name) =>
    ["", "rec", "cases", "mk", "inst", "of_"].map((member) => `${name}.${member}`),
  ),
};

export function equationsOf({ lhs, rhs }: DemoProblem) {
  return { isCustom: false, lhsName: lhs.name, lhsText: lhs.text, rhsName: rhs.name, rhsText: rhs.text };
}

/** The problems as a Run's `params` lists them. */
export function snapshotsOf(problems: DemoProblem[], proofPolicy = PROOF_POLICY) {
  return problems.map((problem, position) => ({
    position,
    problemId: problem.id,
    ...equationsOf(problem),
    proofPolicy,
  }));
}

/** Python-like text of about this many characters. */
export function solverOf(length: number): string {
  const random = randomFrom(`solver ${length}`);
  let source = '"""Looks for a known proof, then for a small magma that refutes the goal."""\n\nLEMMAS = {\n';
  for (let lemma = 1; source.length < length; lemma++) {
    source += `    ${lemma}: "theorem step${lemma} : ∀ x y z w, ${term(2, random)} = ${term(4, random)} := by simp [h]",\n`;
  }
  return `${source}}\n`;
}
