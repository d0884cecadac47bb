import { createRequire } from "node:module";
import type { LoadGraphiqlBuild } from "../gateway/graphiql/assets.ts";

/** An imported module can't be unloaded, and this one would hold 38 MB for good. So the command requires it. */
export const requireGraphiqlBuild: LoadGraphiqlBuild = async () => {
  const require = createRequire(import.meta.url);
  const path = require.resolve("@graphql-yoga/render-graphiql/graphiql");
  const build = require(path);
  delete require.cache[path];
  return build;
};
