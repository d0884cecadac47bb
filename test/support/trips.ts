import { expect } from "vitest";
import { quiet } from "./clock.ts";
import { hang } from "./scripted-api.ts";

/** Holds the API's answers and gives them in waves, so that a wave is one wait on the caller's clock. */
export async function askCounting({ query, api }, reply, text, variables?) {
  api.routes["*"] = hang;
  api.calls.length = 0;
  let [answer, trips, answered] = [undefined, 0, 0];
  query(text, variables).then((result) => {
    answer = result;
  });
  for (await quiet(api); !answer; await quiet(api)) {
    if (api.calls.length > answered) trips++;
    for (; answered < api.calls.length; answered++) reply(api.calls[answered]);
  }
  api.routes["*"] = reply;
  expect(answer.errors).toBeUndefined();
  return { data: answer.data, cost: `${api.calls.length} / ${trips}` };
}
