import { notice } from "./notices.js";

const SOLVER_CODE = /("solverCode"\s*:\s*)"[^"\\]*(?:\\.[^"\\]*)*"/;

const variables = () => monaco.editor.getModels().find(({ uri }) => uri.path.endsWith("variables.json"));

function setSolverCode(code) {
  // Left as they are, these would make the editor offer to remove them.
  const literal = JSON.stringify(code).replace(
    /[\ufeff\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16)}`,
  );
  const text = variables().getValue();
  variables().setValue(text.replace(SOLVER_CODE, (_, name) => name + literal));
}

async function putInVariables(file) {
  // Emptied first, so that Play can't send the previous solver if this file is refused.
  setSolverCode("");
  try {
    // file.text() would drop a byte order mark, and accept bytes that aren't UTF-8.
    setSolverCode(
      new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await file.arrayBuffer()),
    );
    return [
      `${file.name} (${file.size} bytes) is in the variables. After you edit it, choose it again.`,
      "done",
    ];
  } catch {
    return [`${file.name} could not be read as UTF-8 text, so "solverCode" is now empty.`, "refused"];
  }
}

/** Makes the "Solver file" button fill in `solverCode`. */
export function setUpSolverFile() {
  const field = document.getElementById("file");
  let sayAgain;
  const say = (...message) => {
    if (sayAgain) sayAgain(...message);
    else sayAgain = notice(...message);
  };
  document.getElementById("choose").onclick = () => {
    if (SOLVER_CODE.test(variables().getValue())) field.click();
    else say('Open the Create tab first: the file goes into the "solverCode" of its variables.', "refused");
  };
  field.onchange = async () => {
    const [file] = field.files;
    if (file) say(...(await putInVariables(file)));
    // Otherwise choosing the same file again would do nothing.
    field.value = "";
  };
}
