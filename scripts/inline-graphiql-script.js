/** The last step of the build. Puts GraphiQL's script into dist/ as a string, so that any bundler takes it along. */
import { writeFileSync } from "node:fs";

const built = new URL("../dist/gateway/graphiql/script.js", import.meta.url);
const { SCRIPT } = await import(built);
writeFileSync(built, `export const SCRIPT = ${JSON.stringify(SCRIPT)};\n`);
