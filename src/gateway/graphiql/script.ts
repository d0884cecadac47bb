import { readFileSync } from "node:fs";

/** The modules in browser/, each after those that it imports. */
const MODULES = ["notices", "solver-file", "create", "fetch", "start"];

/**
 * The page's script: its modules joined into one, without their imports and exports. A bundle has no files to
 * read, so `npm run build` replaces this module in dist/ with the text itself (scripts/inline-graphiql-script.js).
 */
export const SCRIPT: string = MODULES.map((name) =>
  readFileSync(new URL(`../../../src/gateway/graphiql/browser/${name}.js`, import.meta.url), "utf8"),
)
  .join("\n")
  // Browsers drop a carriage return before they check the script's hash.
  .replace(/\r|^import [^;]*;|^export /gm, "");
