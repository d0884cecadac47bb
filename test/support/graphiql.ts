import { openPage } from "./browser.ts";

export async function openGraphiql(url, { key = undefined, viewport = undefined } = {}) {
  const opened = await openPage(viewport);
  const { page } = opened;
  await page.clock.install();
  /** Fires the timers by which GraphiQL puts off storing and rendering. */
  const settle = () => page.clock.runFor(1_000);
  await page.goto(url);
  if (key) await page.getByLabel("SAIR key").fill(key);
  const play = () => page.locator(".graphiql-execute-button").click();
  async function open(tab) {
    await page.getByRole("tab", { name: tab }).click();
    await page
      .locator(".graphiql-query-editor", { hasText: new RegExp(`(query|mutation|subscription)\\s${tab}`) })
      .waitFor();
    // GraphiQL learns the operation's name a moment after the editor changes.
    await settle();
  }
  const editor = (name, text?) =>
    page.evaluate(
      ([end, value]) => {
        const model = monaco.editor.getModels().find(({ uri }) => uri.path.endsWith(end));
        return value ? model.setValue(value) : model.getValue();
      },
      [`${name}.json`, text],
    );
  return {
    ...opened,
    settle,
    open,
    play,
    notices: page.locator("#notices span"),
    /** The whole answer, of which the editor draws only what fits. */
    answer: () => editor("response"),
    async run(tab, variables?) {
      await open(tab);
      if (variables) await editor("variables", JSON.stringify(variables));
      await play();
    },
    async choose(buffer) {
      const chooser = page.waitForEvent("filechooser");
      await page.getByRole("button", { name: "Solver file" }).click();
      await (await chooser).setFiles({ name: "solver.py", mimeType: "text/plain", buffer });
    },
    setVariables: (variables) => editor("variables", JSON.stringify(variables)),
  };
}
