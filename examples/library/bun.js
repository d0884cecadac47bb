import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env });
// By default Bun closes a connection after 10 quiet seconds, which would end subscriptions.
Bun.serve({ hostname: "127.0.0.1", idleTimeout: 60, fetch: (request) => gateway.fetch(request) });
