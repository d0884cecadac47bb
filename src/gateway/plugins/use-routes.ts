import type { Plugin } from "graphql-yoga";
import { assetFor, type LoadGraphiqlBuild } from "../graphiql/assets.ts";
import type { DemoFacts } from "../graphiql/examples.ts";
import { pageFor } from "../graphiql/page.ts";
import type { Shutdown } from "../shutdown.ts";

export interface GraphiqlOptions {
  demo?: DemoFacts;
  loadGraphiqlBuild?: LoadGraphiqlBuild;
}

export function isAt(path: string, { pathname }: URL): boolean {
  return pathname === path || pathname === `${path}/`;
}

/** Exact paths, give or take a trailing slash. Yoga alone would serve any path that ends like its own. */
export function useRoutes(
  endpoint: string,
  shutdown: Shutdown,
  { demo, loadGraphiqlBuild }: GraphiqlOptions,
): Plugin {
  return {
    onRequest({ request, url, serverContext, endResponse, fetchAPI: { Response } }) {
      const text = (status: number, body: string, headers = {}) =>
        endResponse(new Response(body, { status, headers }));
      if (isAt(endpoint, url)) {
        const found =
          request.method === "GET" &&
          (assetFor(request, url, "res" in serverContext, loadGraphiqlBuild) ?? pageFor(request, url, demo));
        if (!found) return;
        return found.then(({ body, headers }) => endResponse(new Response(body as BodyInit, { headers })));
      }
      if (isAt("/healthz", url)) return text(200, "ok\n");
      if (isAt("/readyz", url)) return shutdown.isReady ? text(200, "ready\n") : text(503, "stopping\n");
      // Relative, because a proxy may serve us under a prefix.
      if (isAt("", url)) return text(302, "", { location: `.${endpoint}` });
      return text(404, `Not found. GraphQL is at ${endpoint}.\n`);
    },
  };
}
