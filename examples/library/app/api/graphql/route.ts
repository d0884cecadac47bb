import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env, graphqlEndpoint: "/api/graphql" });
const handle = async (request: Request) => gateway.fetch(request);

export { handle as GET, handle as OPTIONS, handle as POST };
