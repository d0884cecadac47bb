import { failure, notice } from "./notices.js";

const DOUBT =
  "No clear answer came, so the Run may exist and hold credits. Look for it with Overview before you create it again.";

/** Presses of Play this close together are a double click or a held key, and not a wish for two Runs. */
const SAME_PRESS_MS = 2_000;

const shownTab = () => document.querySelector(".graphiql-tab-active");

/** The text and tone of the notice for a creation's answer. */
function outcomeOf({ data, errors = [] }) {
  const created = Object.values(data ?? {})
    .filter((payload) => payload && typeof payload === "object")
    .map(
      ({ runId, run }) => `Created Run ${runId ?? run?.id ?? run?.runId ?? "(select runId to see its id)"}`,
    );
  // An error with a longer path is a failed read of a Run that does exist.
  const failures = errors.filter(({ path = [] }) => path.length <= 1);
  const isDoubt = ({ extensions }) =>
    [undefined, "OUTCOME_UNKNOWN", "INTERNAL_SERVER_ERROR"].includes(extensions?.code);
  if (failures.some(isDoubt) || created.length + failures.length === 0)
    return [[...created, DOUBT].join(". "), "doubt"];
  const refused = failures.map(({ message }) => `Not created. ${message}`);
  return [[...created, ...refused].join(". "), refused.length > 0 ? "refused" : "done"];
}

async function sendWithNotice(send) {
  const say = notice("Creating a Run. Neither Stop nor a change of tab cancels it: its id will show here.");
  const askFirst = (event) => event.preventDefault();
  addEventListener("beforeunload", askFirst);
  const result = await send()
    .then((response) => response.json())
    .catch(() => failure(DOUBT));
  removeEventListener("beforeunload", askFirst);
  say(...outcomeOf(result));
  return result;
}

let last;

/** Calls `send` for a `createRun`, unless it is a repeated press for the same `request`, which shares its answer. */
export async function create(request, send) {
  const tab = shownTab();
  const isRepeat = last?.request === request && performance.now() - last.pressedAt < SAME_PRESS_MS;
  last = { request, pressedAt: performance.now(), answer: isRepeat ? last.answer : sendWithNotice(send) };
  const result = await last.answer;
  // GraphiQL puts an answer into whichever tab is showing.
  while (shownTab() !== tab) await new Promise((resolve) => setTimeout(resolve, 200));
  return Response.json(result);
}
