import { builder } from "./builder.ts";
import "./scalars.ts";
import "./run.ts";
import "./usage.ts";
import "./preflight.ts";
import "./history.ts";
import "./result.ts";
import "./comparison.ts";
import "./problem.ts";
import "./solver.ts";
import "./coverage.ts";
import "./result-search.ts";
import "./archive.ts";
import "./create-run.ts";
import "./updates.ts";
import "./api-status.ts";

/** Plugins wrap a schema's resolvers in place, so each gateway builds its own. */
export const buildSchema = () => builder.toSchema();

export const schema = buildSchema();
