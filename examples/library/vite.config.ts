import { createGateway } from "sair-graphql";
import { defineConfig, type Plugin } from "vite";

const sairGraphql: Plugin = {
  name: "sair-graphql",
  configureServer({ middlewares, httpServer }) {
    const gateway = createGateway({ settings: process.env });
    middlewares.use(gateway.graphqlEndpoint, gateway.requestListener);
    httpServer?.on("upgrade", gateway.upgrade).on("close", () => gateway.dispose());
  },
};

export default defineConfig({ plugins: [sairGraphql] });
