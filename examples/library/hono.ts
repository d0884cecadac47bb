import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env });
const app = new Hono().all(gateway.graphqlEndpoint, (context) => gateway.fetch(context.req.raw));
const server = serve({ fetch: app.fetch, port: Number(process.env.PORT ?? 4000), hostname: "127.0.0.1" });
server.on("upgrade", gateway.upgrade);
