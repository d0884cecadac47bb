import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The paths of the files that a Markdown page links to. */
export const linksIn = (page) =>
  [...readFileSync(page, "utf8").matchAll(/\]\((?!http)([^)#]+)/g)].map(([, target]) =>
    join(dirname(page), target),
  );
