/** Describes the API's answers by names and types alone, since the report is meant to be made public. */
import { z } from "zod";
import type { Calls } from "./calls.ts";
import { ROUTES, type Route } from "./routes.ts";

type Known = z.core.JSONSchema.JSONSchema;

const WITHHELD = "*";
const MAX_DEPTH = 8;
const FIELD_NAME = /^[a-z][A-Za-z]{0,39}$/;
/** Words that say nothing about an account. */
const COMMON_WORDS = new Set(
  `acceptance accepted answer at attempts bytes calls check code completion cost count created credits
  cursor data detail details elapsed error errors evaluation false finished grade has id ids is items
  judge judgement judgment kind lean length limit llm message model models more ms name next outcome
  output page passed problem problems prompt proof reason rejected result results run runs seconds size
  solver stage started state status stderr stdout submission summary text time tokens total true type
  updated usage usd used valid verdict verification verified version`.split(/\s+/),
);

const isCommon = (name: string) =>
  name.split(/[_-]|(?=[A-Z])/).every((word) => COMMON_WORDS.has(word.toLowerCase()));

const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

export class Fields {
  readonly #values: string[];

  constructor(
    private readonly answers: Calls["answers"],
    key: string,
  ) {
    const values = new Set([key]);
    JSON.stringify(
      answers.map(({ json }) => json),
      (_, value: unknown) => {
        if (typeof value === "string") values.add(value);
        return value;
      },
    );
    this.#values = [...values]
      .filter((value) => FIELD_NAME.test(value.toLowerCase()) && !isCommon(value))
      .map((value) => value.toLowerCase());
  }

  /** For a path that starts in an object that we know. */
  pathOf(names: readonly string[]): string {
    return names.map((name, depth) => this.#shown(name, depth === 0)).join(".");
  }

  /** The types of each field that we don't read, by its path. */
  unknownIn(route: Route): Map<string, Set<string>> {
    const found = new Map<string, Set<string>>();
    const visit = (value: unknown, described: Known | undefined, path: string, depth: number) => {
      if (!described) found.set(path, (found.get(path) ?? new Set()).add(typeOf(value)));
      if (typeof value !== "object" || value === null || depth === MAX_DEPTH) return;
      // A nullable object is described as a choice, with the object first.
      const known = described?.anyOf?.[0] ?? described;
      if (Array.isArray(value)) {
        for (const item of value) visit(item, known?.items as Known | undefined, `${path}[]`, depth + 1);
        return;
      }
      const fields = new Map(Object.entries(known?.properties ?? {}));
      const isKnownObject = Object.keys(value).some((name) => fields.has(name));
      for (const [name, inner] of Object.entries(value)) {
        const shown = fields.has(name) ? name : this.#shown(name, isKnownObject);
        visit(inner, fields.get(name) as Known | undefined, path ? `${path}.${shown}` : shown, depth + 1);
      }
    };
    const known = z.toJSONSchema(ROUTES[route].shape, { io: "input" });
    for (const json of this.#answersTo(route)) visit(json, known, "", 0);
    return found;
  }

  /** Every field that isn't as we assume. A decoder names only the first, and one report should be enough. */
  differingIn(route: Route): Map<string, string> {
    const issues = this.#answersTo(route).flatMap(
      (json) => ROUTES[route].shape.safeParse(json).error?.issues ?? [],
    );
    return new Map(
      issues.map(({ path, message }) => [
        z.core.toDotPath(path).replace(/\[\d+\]/g, "[]") || "(top level)",
        message.replace("Invalid input: ", ""),
      ]),
    );
  }

  #answersTo(route: Route): unknown[] {
    return this.answers.filter((answer) => answer.route === route).map(({ json }) => json);
  }

  /** An object that we don't know may be a map by problem or by solver, whose keys are the account's values. */
  #shown(name: string, isInKnownObject: boolean): string {
    if (isCommon(name)) return name;
    const mayBeField = isInKnownObject && FIELD_NAME.test(name);
    return mayBeField && !this.#values.some((value) => holds(name.toLowerCase(), value)) ? name : WITHHELD;
  }
}

/** A short value, such as "credit" or "done", turns up inside names by chance. */
function holds(name: string, value: string): boolean {
  return value.length < 8 ? name === value : name.includes(value);
}
