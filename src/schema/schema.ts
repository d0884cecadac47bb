import { builder } from "./builder.ts";
import "./scalars.ts";
import "./run.ts";
import "./usage.ts";
import "./preflight.ts";
import "./history.ts";
import "./result.ts";
import "./problem.ts";
import "./create-run.ts";
import "./updates.ts";

export const schema = builder.toSchema();
