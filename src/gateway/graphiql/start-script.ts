/** Starts GraphiQL, and runs what the page adds around it: the notices and the solver file. */
export const START_SCRIPT = String.raw`
const { defaultTabs, storageName, assetsPath } = JSON.parse(document.getElementById("settings").textContent);
const shownTab = () => document.querySelector(".graphiql-tab-active");

/** Adds a line that stays until it is dismissed, and returns a way to change it. */
function notice(text, tone = "") {
  const line = document.getElementById("notice").content.firstElementChild.cloneNode(true);
  line.querySelector("button").onclick = () => line.remove();
  const say = (newText, newTone) => {
    line.firstElementChild.textContent = newText;
    line.className = newTone;
    document.getElementById("notices").append(line);
  };
  say(text, tone);
  return say;
}

const SOLVER_CODE = /("solverCode"\s*:\s*)"[^"\\]*(?:\\.[^"\\]*)*"/;

async function putInVariables(file) {
  const variables = monaco.editor.getModels().find(({ uri }) => uri.path.endsWith("variables.json"));
  const bytes = await file.arrayBuffer();
  if (!SOLVER_CODE.test(variables.getValue()))
    return ['Open the Create tab first: the file goes into the "solverCode" of its variables.', "refused"];
  // file.text() would drop a byte order mark, and the editor would offer to remove the rarer line ends.
  const literal = JSON.stringify(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes))
    .replace(/[\ufeff\u2028\u2029]/g, (character) => "\\u" + character.charCodeAt(0).toString(16));
  variables.setValue(variables.getValue().replace(SOLVER_CODE, (_, name) => name + literal));
  return [file.name + " (" + file.size + " bytes) is in the variables. After you edit it, choose it again.", "done"];
}

let sayOfFile;
const fileField = document.getElementById("file");
document.getElementById("choose").onclick = () => fileField.click();
fileField.onchange = async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  const outcome = await putInVariables(file).catch(() => [file.name + " could not be read as UTF-8 text.", "refused"]);
  if (sayOfFile) sayOfFile(...outcome);
  else sayOfFile = notice(...outcome);
  target.value = "";
};

self.MonacoEnvironment = { globalAPI: true, getWorkerUrl: (_, label) => assetsPath + label + ".js" };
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
});`;
