import { type SubmitEvent, useState } from "react";

interface KeyFormProps {
  initial: string;
  isSecret: boolean;
  onKey(key: string): void;
}

export function KeyForm({ initial, isSecret, onKey }: KeyFormProps) {
  const [typed, setTyped] = useState(initial);
  const [isRefused, setIsRefused] = useState(false);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const key = typed.trim().replace(/^(authorization:\s*)?bearer\s+/i, "");
    // Only visible ASCII can travel in a header.
    const isUsable = /^[!-~]{0,1024}$/.test(key);
    setIsRefused(!isUsable);
    if (isUsable) onKey(key);
  }

  return (
    <>
      <form onSubmit={submit}>
        <input
          type={isSecret ? "password" : "text"}
          aria-label="SAIR key"
          aria-invalid={isRefused}
          placeholder="SAIR key"
          autoComplete="off"
          spellCheck={false}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <button type="submit">Use key</button>
      </form>
      {isRefused && (
        <p className="notice bad" role="alert">
          <span>
            <strong>That is not a key.</strong> A key is one word, with no spaces or special letters. Empty
            the key field, and paste the key alone.
          </span>
        </p>
      )}
    </>
  );
}
