import { readFileSync } from "node:fs";

export const { version: VERSION }: { version: string } = JSON.parse(
  readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
);
