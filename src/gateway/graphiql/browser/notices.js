/** Adds a line below the editor that stays until it is dismissed. Returns a function that changes its text. */
export function notice(text, tone = "") {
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

/** An answer with one error, which GraphiQL shows like any other. */
export const failure = (message, code) => ({ errors: [{ message, extensions: code && { code } }] });
