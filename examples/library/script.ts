import { createGateway } from "sair-graphql";

const gateway = createGateway({ settings: process.env });
// Nothing listens at this address. Only its path matters.
const response = await gateway.fetch("http://localhost/graphql", {
  method: "POST",
  headers: { authorization: `Bearer ${process.env.SAIR_API_KEY}`, "content-type": "application/json" },
  body: JSON.stringify({ query: "{ usage { credits { available dailyAllowance } } }" }),
});
console.log(await response.text());
await gateway.dispose();
