import { create } from "./create.js";
import { failure } from "./notices.js";

const NO_KEY = "This needs your SAIR key. Paste it into the key field at the top of this page.";
const BAD_KEY = "The key has a space or a stray character. Paste it again.";
const UNREACHABLE = "The gateway could not be reached. Press Play to try again.";
const BROKEN_OFF = "The connection broke. A Run goes on all the same: press Play to follow it again.";

const browserFetch = window.fetch;

/** Ends a broken event stream with an event that says so. */
function explainingBreaks(response, signal) {
  const reader = response.body.getReader();
  const lastEvent = `\n\nevent: next\ndata: ${JSON.stringify(failure(BROKEN_OFF))}\n\nevent: complete\ndata:\n\n`;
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

/**
 * The `fetch` that GraphiQL uses. It adds the key, and says what a failure means for a Run.
 * The key has a field of its own, outside GraphiQL: it then serves every tab, and GraphiQL never has it to store.
 */
export async function fetchWithKey(url, init = {}) {
  const keyField = document.getElementById("key");
  const key = keyField.value.trim().replace(/^(authorization:\s*)?bearer\s+/i, "");
  if (/[^!-~]/.test(key)) return Response.json(failure(BAD_KEY));
  const headers = new Headers(init.headers);
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const query = init.body
    ? JSON.parse(init.body).query
    : (new URL(url, location).searchParams.get("query") ?? "");
  const isSubscription = /^subscription\b/m.test(query);
  // Stop can't take a creation back, so it must not throw away the answer either.
  if (key && /^mutation\b.*\bcreateRun\b/ms.test(query))
    return create(key + init.body, () => browserFetch(url, { ...init, headers, signal: null }));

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
}
