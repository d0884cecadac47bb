import { fetchWithKey } from "./fetch.js";
import { setUpSolverFile } from "./solver-file.js";

const { defaultTabs, storageName, assetsPath } = JSON.parse(document.getElementById("settings").textContent);

window.fetch = fetchWithKey;
window.MonacoEnvironment = { globalAPI: true, getWorkerUrl: (_, label) => `${assetsPath}${label}.js` };
setUpSolverFile();

// Play turns into Stop, so the second click of a double click would throw the answer away.
addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest(".graphiql-execute-button") && event.stopPropagation(),
  { capture: true },
);

addEventListener("DOMContentLoaded", () => {
  const storage = window[storageName];
  YogaGraphiQL.renderYogaGraphiQL(document.getElementById("root"), {
    title: "sair-graphql",
    defaultTabs,
    storage,
    initialQuery: storage.getItem("graphiql:query") ?? defaultTabs[0].query,
    defaultQuery: "",
    defaultEditorToolsVisibility: "variables",
    isHeadersEditorEnabled: false,
    shouldPersistHeaders: false,
    // Yoga's own handler copies the editor's text into the URL.
    onEditQuery() {},
  });
});
