import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { GraphQLSchema } from "graphql";
import { createYoga, type Plugin, type YogaServerInstance } from "graphql-yoga";
import type { Logger } from "pino";
import { type Metrics, NO_METRICS } from "../base/metrics.ts";
import { createDocumentCache } from "../limits/document-cache.ts";
import { type Bounds, LIMITS } from "../limits/limits.ts";
import { buildSchema } from "../schema/schema.ts";
import { useAdmission } from "./plugins/use-admission.ts";
import { useCors } from "./plugins/use-cors.ts";
import { useDirectCalls } from "./plugins/use-direct-calls.ts";
import { useDocumentLimits } from "./plugins/use-document-limits.ts";
import { useLenientParams } from "./plugins/use-lenient-params.ts";
import { useReleasedEvents } from "./plugins/use-released-events.ts";
import { useRequestParser } from "./plugins/use-request-parser.ts";
import { useRequestState } from "./plugins/use-request-state.ts";
import { useResultProcessor } from "./plugins/use-result-processor.ts";
import { type GraphiqlOptions, useRoutes } from "./plugins/use-routes.ts";
import { useTrustedDocuments } from "./plugins/use-trusted-documents.ts";
import { useValidation } from "./plugins/use-validation.ts";
import { createServices } from "./services.ts";
import type { ResolveKey } from "./session-keys.ts";
import type { Config } from "./settings.ts";
import { createUpgradeListener } from "./websocket/server.ts";

export interface GatewayOptions {
  /** Where GraphQL and GraphiQL are served, with any prefix that they are mounted under. Default: `/graphql`. */
  graphqlEndpoint?: string;
  /** Any Yoga or Envelop plugins. */
  plugins?: (Plugin | object)[];
  /** A schema that extends the exported one. */
  schema?: GraphQLSchema;
  /**
   * For a host that keeps SAIR keys on its server. It gives each operation's key, in place of the bearer token.
   * Requests from other origins are then refused, unless CORS_ORIGINS lists them.
   */
  resolveKey?: ResolveKey;
}

export interface Surroundings extends GraphiqlOptions {
  log: Logger;
  metrics?: Metrics;
  /** In place of the process-wide limits, which take too much to reach in a test. */
  bounds?: Partial<Bounds>;
}

/** A Yoga instance. `dispose` breaks off streams, lets queries and creations finish, and frees the rest. */
export type Gateway = YogaServerInstance<object, object> & {
  /** The listener for a Node server's `upgrade` event. It leaves a WebSocket for another path alone, and returns false. */
  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): boolean;
};

export function buildGateway(config: Config, options: GatewayOptions, surroundings: Surroundings) {
  const { log, metrics = NO_METRICS } = surroundings;
  const { plugins = [], schema = buildSchema(), resolveKey } = options;
  const endpoint = `/${(options.graphqlEndpoint ?? "graphql").trim().replace(/^\/+|\/+$/g, "")}`;
  const bounds = { ...LIMITS, ...surroundings.bounds };
  const services = createServices(config, { log, metrics, bounds, resolveKey });
  let allPlugins: Plugin[] = [];

  const yoga = createYoga<object, object>({
    schema,
    graphqlEndpoint: endpoint,
    plugins: [
      // Before the user's plugins, which may wrap or replace what these set up.
      useRequestState(services),
      useCors(services.origins),
      useRequestParser(),
      ...(config.TRUSTED_DOCUMENTS ? [useTrustedDocuments(config.TRUSTED_DOCUMENTS)] : []),
      useValidation(),
      useReleasedEvents(),
      useResultProcessor(),

      ...plugins,

      // After them, so that they can add routes, and see a request's parameters as they were sent.
      useRoutes(endpoint, services.shutdown, surroundings),
      useLenientParams(),
      // These wrap whichever parser and executor the user's plugins have left.
      useDocumentLimits(),
      useAdmission(services),
      useDirectCalls(services),
      {
        onPluginInit: ({ plugins }) => {
          allPlugins = plugins as Plugin[];
        },
      } satisfies Plugin,
      // The last plugin is disposed of first, and operations that are finishing still use the others.
      { onDispose: services.dispose },
    ],
    parserAndValidationCache: {
      documentCache: createDocumentCache(),
      validationCache: false,
      errorCache: { get: () => undefined, set() {} },
    },
    // The plugins above do these. Yoga's health check can't be turned off, but no URL ends in a space.
    cors: false,
    graphiql: false,
    landingPage: false,
    maxRequestBodySize: false,
    healthCheckEndpoint: " ",
    // Errors are masked in errors.ts, which can log the request's id with them.
    maskedErrors: false,
    logging: false,
  });
  const gateway: Gateway = Object.assign(yoga, {
    upgrade: createUpgradeListener(yoga, allPlugins, services),
  });
  return { gateway, services };
}
