import { createRequire } from "node:module";
import { defineConfig } from "vitest/config";

/** Suites that need more than Node, and so are not part of `npm test`. */
const HEAVY_SUITES = ["browser", "nginx", "package"];

export default defineConfig({
  // Vite would give our code graphql's ES build, while Node gives every library its CommonJS one.
  resolve: { alias: [{ find: /^graphql$/, replacement: createRequire(import.meta.url).resolve("graphql") }] },
  test: {
    testTimeout: 30_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 5 } },
    projects: [
      {
        extends: true,
        test: { name: "gateway", include: ["test/**/*.test.ts"], exclude: [`test/{${HEAVY_SUITES}}/**`] },
      },
      ...HEAVY_SUITES.map((name) => ({
        extends: true as const,
        test: {
          name,
          include: [`test/${name}/*.test.ts`],
          testTimeout: 300_000,
          hookTimeout: 120_000,
          globalSetup: name === "nginx" ? [] : `test/support/${name}-setup.ts`,
        },
      })),
    ],
  },
});
