// The results as a table, printed row by row as they come.

const COLUMNS = [
  ["", 56],
  ["median", 15],
  ["spread", 14],
  ["target", 15],
  ["each side", 0],
];

const line = (cells) =>
  cells
    .map((cell, i) => `${cell} `.padEnd(COLUMNS[i][1]))
    .join("")
    .trimEnd();

const digits = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

function quantity({ value, unit }) {
  if (unit === "ms" && value >= 1000) return `${digits(value / 1000)} s`;
  if (unit === "ms" && value < 1) return `${digits(value * 1000)} µs`;
  return `${digits(value)}${unit.startsWith("×") ? "" : " "}${unit}`;
}

function verdict({ target, met }) {
  if (!target) return "";
  const bound = Number((target.atLeast ?? target.atMost).toPrecision(3));
  return `${"atLeast" in target ? "≥" : "≤"} ${bound} ${met ? "met" : "MISSED"}`;
}

export function formatHeader(description) {
  const facts = Object.entries(description).map(([name, value]) => `${name.padEnd(9)}${value}`);
  return [...facts, "", line(COLUMNS.map(([title]) => title))].join("\n");
}

export function formatRow({ name, figures, skipped, failed }) {
  if (!figures) return skipped ? `${name}: skipped. ${skipped}` : `${name}: FAILED. ${failed}`;
  const lines = figures.map((figure) =>
    line([
      `  ${figure.label}`,
      quantity(figure),
      figure.samples > 1 ? figure.spread.map(digits).join("–") : "",
      verdict(figure),
      figure.sides?.map(quantity).join(" : ") ?? "",
    ]),
  );
  return [name, ...lines].join("\n");
}

export function formatSummary(results) {
  const judged = results.flatMap(({ figures = [] }) => figures.filter(({ target }) => target));
  const seconds = new Map();
  for (const result of results) {
    const [suite] = result.name.split("/");
    seconds.set(suite, (seconds.get(suite) ?? 0) + result.seconds);
  }
  const listed = (title, test) => {
    const names = results.filter(test).map(({ name }) => name);
    return names.length > 0 ? [`${title}: ${names.join(", ")}`] : [];
  };
  return [
    `\n${judged.filter(({ met }) => met).length} of ${judged.length} targets met`,
    ...listed("Missed", ({ figures }) => figures?.some(({ met }) => met === false)),
    ...listed("Skipped", ({ skipped }) => skipped),
    ...listed("Failed", ({ failed }) => failed),
    `Seconds: ${Array.from(seconds, ([suite, total]) => `${suite} ${total.toFixed(0)}`).join(", ")}`,
  ].join("\n");
}
