export const { PORT, PLAYGROUND_URL = "", TYPES } = process.env;
export const typeDefs = `${TYPES} type Query { run(id: ID!): Run usage: Usage }`;
