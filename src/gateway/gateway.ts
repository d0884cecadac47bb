import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import type { GraphQLSchema } from "graphql";
import { createYoga, type Plugin, type YogaServerInstance } from "graphql-yoga";
import type { Logger } from "pino";
import { type Metrics, NO_METRICS } from "../base/metrics.ts";
import { createDocumentCache } from "../limits/document-cache.ts";
import { type Bounds, LIMITS } from "../limits/limits.ts";
import { buildSchema } from "../schema/schema.ts";
import { Exchanges } from "./exchanges.ts";
import { createEngine } from "./execution/engine.ts";
import type { DemoFacts } from "./graphiql/examples.ts";
import { useAnswers } from "./plugins/use-answers.ts";
import { useCors } from "./plugins/use-cors.ts";
import { useDocumentLimits } from "./plugins/use-document-limits.ts";
import { useEngine } from "./plugins/use-engine.ts";
import { useHttpExchange } from "./plugins/use-http-exchange.ts";
import { useLenientParams } from "./plugins/use-lenient-params.ts";
import { useRequestParser } from "./plugins/use-request-parser.ts";
import { useRoutes } from "./plugins/use-routes.ts";
import { useTrustedDocuments } from "./plugins/use-trusted-documents.ts";
import { useValidation } from "./plugins/use-validation.ts";
import type { Config } from "./settings.ts";
import { spliceLargeFields } from "./spliced-fields.ts";
import { openWebSocketDoor } from "./websocket/server.ts";

export interface GatewayOptions {
  /** Where GraphQL and GraphiQL are served, with any prefix that they are mounted under. Default: `/graphql`. */
  graphqlEndpoint?: string;
  /** Any Yoga or Envelop plugins. */
  plugins?: (Plugin | object)[];
  /** A schema that extends the exported one. */
  schema?: GraphQLSchema;
}

export interface Surroundings {
  log: Logger;
  metrics?: Metrics;
  demo?: DemoFacts;
  /** In place of the process-wide limits, which take too much to reach in a test. */
  bounds?: Partial<Bounds>;
}

/** A Yoga instance. `dispose` breaks off streams, lets queries and creations finish, and frees the rest. */
export type Gateway = YogaServerInstance<object, object> & {
  /** Serves WebSockets, as the listener of a Node server's `upgrade` event. */
  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void;
};

export function buildGateway(config: Config, options: GatewayOptions, surroundings: Surroundings) {
  const { log, metrics = NO_METRICS, demo } = surroundings;
  const { plugins = [], schema } = options;
  const endpoint = `/${(options.graphqlEndpoint ?? "graphql").trim().replace(/^\/+|\/+$/g, "")}`;
  const bounds = { ...LIMITS, ...surroundings.bounds };
  const engine = createEngine(config, bounds, metrics, log);
  // Other people's code must never see a stand-in.
  const splices = plugins.length === 0 && !schema;
  const exchanges = new Exchanges({ config, bounds, engine, metrics, log, splices });
  let allPlugins: Plugin[] = [];

  const yoga = createYoga<object, object>({
    schema: schema ?? (splices ? spliceLargeFields(buildSchema()) : buildSchema()),
    graphqlEndpoint: endpoint,
    plugins: [
      // Before the user's plugins, which may wrap or replace what these set up.
      useHttpExchange(exchanges),
      useRequestParser(exchanges),
      ...(config.TRUSTED_DOCUMENTS ? [useTrustedDocuments(config.TRUSTED_DOCUMENTS)] : []),
      useDocumentLimits(),
      useValidation(),
      useEngine(engine, exchanges),
      useAnswers(exchanges),
      ...plugins,
      // After them, so that they see every request, and all its parameters.
      useRoutes(endpoint, exchanges, demo),
      useCors(config.CORS_ORIGINS),
      useLenientParams(),
      {
        onPluginInit: ({ plugins }) => {
          allPlugins = plugins as Plugin[];
        },
      } satisfies Plugin,
      // Last, because the last is disposed of first, and operations that are finishing still use the others.
      { onDispose: () => exchanges.close() },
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
    // Each door masks and logs as it encodes, which also covers what a plugin throws or adds late.
    maskedErrors: false,
    logging: false,
  });
  const gateway: Gateway = Object.assign(yoga, { upgrade: openWebSocketDoor(yoga, allPlugins, exchanges) });
  return { gateway, exchanges };
}
