import { amount } from "../format.ts";

/** `tone` is a class in styles/parts.css. */
export type Part = [label: string, value: number, tone: string];

export function Bar({ parts, total }: { parts: Part[]; total: number }) {
  const description = parts.map(([label, value]) => `${amount(value)} ${label}`).join(", ");
  return (
    <span className="bar" role="img" aria-label={description}>
      {parts.map(([label, value, tone]) => (
        <span
          key={label}
          className={`fill ${tone}`}
          style={{ width: `${total && (100 * value) / total}%` }}
        />
      ))}
    </span>
  );
}

export function Legend({ parts }: { parts: Part[] }) {
  return (
    <p className="legend">
      {parts
        .filter(([, value]) => value > 0)
        .map(([label, value, tone]) => (
          <span key={label}>
            <i className={`fill ${tone}`} /> <strong>{amount(value)}</strong> {label}
          </span>
        ))}
    </p>
  );
}
