/**
 * The page's `fetch`, which GraphiQL uses. It adds the key, and says what a failure means for a Run.
 * The key has a field of its own, outside GraphiQL: it then serves every tab, and GraphiQL never has it to store.
 */
export const FETCH_SCRIPT = String.raw`
const keyField = document.getElementById("key");
const browserFetch = window.fetch;

const NO_KEY = "This needs your SAIR key. Paste it into the key field at the top of this page.";
const UNREACHABLE = "The gateway could not be reached. Press Play to try again.";
const BROKEN_OFF = "The connection broke. A Run goes on all the same: press Play to follow it again.";
const DOUBT = "No clear answer came, so the Run may exist and hold credits. Look for it with Overview before you create it again.";

const failure = (message, code) => ({ errors: [{ message, extensions: code && { code } }] });

window.fetch = async (url, init = {}) => {
  const key = keyField.value.trim().replace(/^(authorization:\s*)?bearer\s+/i, "");
  if (/[^!-~]/.test(key)) return Response.json(failure("The key has a space or a stray character. Paste it again."));
  const headers = new Headers(init.headers);
  if (key) headers.set("Authorization", "Bearer " + key);
  const query = init.body ? JSON.parse(init.body).query : (new URL(url, location).searchParams.get("query") ?? "");
  const isSubscription = /^subscription\b/m.test(query);
  // Stop can't take a creation back, so it must not throw away the answer either.
  if (key && /^mutation\b[^]*\bcreateRun\b/m.test(query)) return create(url, { ...init, headers, signal: null });

  const response = await browserFetch(url, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
  });
  if (!response || (response.status >= 500 && !response.headers.get("content-type")?.includes("json")))
    return Response.json(failure(isSubscription ? BROKEN_OFF : UNREACHABLE));
  if (!key && (await response.clone().text()).includes('"code":"UNAUTHENTICATED"')) {
    keyField.focus();
    return Response.json(failure(NO_KEY, "UNAUTHENTICATED"));
  }
  return isSubscription ? explainingBreaks(response, init.signal) : response;
};

function explainingBreaks(response, signal) {
  const reader = response.body.getReader();
  const lastEvent = "\n\nevent: next\ndata: " + JSON.stringify(failure(BROKEN_OFF)) + "\n\nevent: complete\ndata:\n\n";
  const body = new ReadableStream({
    async pull(stream) {
      const { value, done } = await reader.read().catch((error) => {
        if (signal?.aborted) throw error;
        return { value: new TextEncoder().encode(lastEvent), done: true };
      });
      if (value) stream.enqueue(value);
      if (done) stream.close();
    },
    cancel: (reason) => reader.cancel(reason).catch(() => {}),
  });
  return new Response(body, response);
}

async function create(url, init) {
  const tab = shownTab();
  const say = notice("Creating a Run. Neither Stop nor a change of tab cancels it: its id will show here.");
  const askFirst = (event) => event.preventDefault();
  addEventListener("beforeunload", askFirst);
  const result = await browserFetch(url, init).then((response) => response.json()).catch(() => failure(DOUBT));
  removeEventListener("beforeunload", askFirst);
  say(...outcomeOf(result));
  // GraphiQL puts an answer into whichever tab is showing.
  while (shownTab() !== tab) await new Promise((resolve) => setTimeout(resolve, 200));
  return Response.json(result);
}

function outcomeOf({ data, errors = [] }) {
  const ids = Object.values(data ?? {})
    .filter((payload) => payload && typeof payload === "object")
    .map(({ runId, run }) => runId ?? run?.id ?? run?.runId ?? "(select runId to see its id)");
  // An error further in is a failed read of a Run that does exist.
  const failures = errors.filter(({ path = [] }) => path.length <= 1);
  const isDoubt = ({ extensions }) => [undefined, "OUTCOME_UNKNOWN", "INTERNAL_SERVER_ERROR"].includes(extensions?.code);
  const created = ids.map((id) => "Created Run " + id);
  if (failures.some(isDoubt) || ids.length + failures.length === 0) return [[...created, DOUBT].join(". "), "doubt"];
  const refused = failures.map(({ message }) => "Not created. " + message);
  return [[...created, ...refused].join(". "), refused.length > 0 ? "refused" : "done"];
}`;
