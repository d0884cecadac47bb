import { createServer } from "node:http";
import express from "express";
import { createGateway, dropStalledClients, type Settings } from "sair-graphql";

export function createApp(settings: Settings) {
  const gateway = createGateway({ settings, graphqlEndpoint: "/api/graphql" });
  const app = express();
  // Before any body parser, which would apply its own size limit to solvers.
  app.use(gateway.graphqlEndpoint, gateway);
  const server = createServer(app).on("upgrade", gateway.upgrade);
  dropStalledClients(server);
  return { server, gateway };
}
