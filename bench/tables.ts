/** Every benchmark prints Markdown tables, ready for docs/performance.md. */

export function printRow(...cells: (string | number)[]): void {
  const format = (cell: string | number) =>
    typeof cell === "string" ? cell : cell.toLocaleString("en", { maximumFractionDigits: cell < 10 ? 2 : 0 });
  console.log(`| ${cells.map(format).join(" | ")} |`);
}

/** The first `labels` columns hold text, and the rest numbers. */
export function printHeader(labels: number, ...titles: string[]): void {
  console.log();
  printRow(...titles);
  printRow(...titles.map((_, column) => (column < labels ? "---" : "--:")));
}

/** The cell for a target. A missed one also fails the command. */
export function verdict(target: string | number, isMet: boolean): string {
  if (!isMet) process.exitCode = 1;
  return `${target}, ${isMet ? "met" : "**missed**"}`;
}

export const median = (values: number[]) =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
