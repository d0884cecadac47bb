import { createServer } from "node:http";
import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env });
const server = createServer(gateway).on("upgrade", gateway.upgrade);
server.listen(Number(process.env.PORT ?? 4000), "127.0.0.1");
