import compression from "compression";
import express from "express";
import { createGateway, dropStalledClients } from "sair-graphql";

const gateway = createGateway({ settings: process.env, graphqlEndpoint: "/api/graphql" });
const app = express();
app.use(compression());
// Before any body parser, which would apply its own size limit to solvers.
app.use(gateway.graphqlEndpoint, gateway);

const server = app.listen(Number(process.env.PORT ?? 4000), "127.0.0.1");
server.on("upgrade", gateway.upgrade);
dropStalledClients(server);
