import { useState } from "react";

interface KeyFormProps {
  initial: string;
  isSecret: boolean;
  onKey(key: string): void;
}

export function KeyForm({ initial, isSecret, onKey }: KeyFormProps) {
  const [typed, setTyped] = useState(initial);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onKey(typed.trim().replace(/^(authorization:\s*)?bearer\s+/i, ""));
      }}
    >
      <input
        type={isSecret ? "password" : "text"}
        aria-label="SAIR key"
        placeholder="SAIR key"
        autoComplete="off"
        spellCheck={false}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <button type="submit">Use key</button>
    </form>
  );
}
