/** Runs in the page. Lists each visible text whose contrast with what lies behind it is under 4.5 to 1. */
function faintTexts(selector) {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  // Painting the layers in order lets the browser resolve and blend any form of colour.
  function luminanceOf(layers) {
    for (const colour of ["white", ...layers]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
      byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }
  const backgroundsOf = (element) =>
    element ? [...backgroundsOf(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = (element) =>
    element.matches("input, select") ||
    [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());

  return [...document.querySelectorAll(selector)]
    .filter((element) => hasText(element) && element.checkVisibility({ opacityProperty: true }))
    .flatMap((element) => {
      const behind = backgroundsOf(element);
      const { color } = getComputedStyle(
        element,
        element.matches(":placeholder-shown") ? "::placeholder" : null,
      );
      const [one, other] = [behind, [...behind, color]].map((layers) => luminanceOf(layers) + 0.05);
      const ratio = Math.max(one / other, other / one);
      return ratio < 4.5 ? `${ratio.toFixed(2)} to 1: ${element.outerHTML.slice(0, 100)}` : [];
    });
}

/** What is wrong with the page's looks, in light and dark: faint text, or a sideways scroll. */
export async function flawsOf({ page, screenshot }, name, selector = "body *") {
  const flaws = [];
  const { width } = page.viewportSize();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    flaws.push(...(await page.evaluate(faintTexts, selector)));
    await screenshot(`${name}-${width}-${colorScheme}`);
  }
  if ((await page.evaluate(() => document.documentElement.scrollWidth)) > width) flaws.push("too wide");
  return flaws.map((flaw) => `${name}: ${flaw}`);
}
