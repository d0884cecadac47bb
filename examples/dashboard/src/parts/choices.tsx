interface ChoicesProps<Value> {
  label: string;
  options: [value: Value, text: string][];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

export function Choices<Value extends string>({ label, options, value, onChange }: ChoicesProps<Value>) {
  return (
    <fieldset className="choices" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
