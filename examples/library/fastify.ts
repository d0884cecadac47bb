import Fastify from "fastify";
import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env });
const app = Fastify();
app.register(async (scope) => {
  // The gateway reads the body itself. Your other routes keep their parsers.
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", async () => undefined);
  scope.all(gateway.graphqlEndpoint, (request, reply) => {
    gateway.requestListener(request.raw, reply.hijack().raw);
  });
});
app.server.on("upgrade", gateway.upgrade);
app.addHook("preClose", async () => gateway.dispose());
await app.listen({ port: Number(process.env.PORT ?? 4000), host: "127.0.0.1" });
