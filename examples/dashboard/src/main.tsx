import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { Provider } from "urql";
import { Dashboard } from "./dashboard.tsx";
import { connect } from "./urql.ts";
import "./style.css";

const GATEWAY_URL: string = import.meta.env.VITE_GATEWAY_URL ?? "http://127.0.0.1:4000/graphql";
const IS_DEMO = import.meta.env.VITE_DEMO === "true";

function App() {
  // The key lives in this state and in the client made from it. A reload forgets it.
  const [key, setKey] = useState(IS_DEMO ? "demo" : "");
  const [typed, setTyped] = useState(key);
  const [connection, setConnection] = useState<ReturnType<typeof connect> & { key: string }>();

  useEffect(() => {
    if (!key) return setConnection(undefined);
    const opened = connect(GATEWAY_URL, key);
    setConnection({ ...opened, key });
    return () => void opened.close();
  }, [key]);

  return (
    <>
      <header>
        <h1>Playground Runs {IS_DEMO && <span className="badge warn">Demo data</span>}</h1>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            setKey(typed.trim().replace(/^bearer\s+/i, ""));
          }}
        >
          <input
            type="password"
            aria-label="SAIR key"
            placeholder="SAIR key"
            autoComplete="off"
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          <button type="submit">Use key</button>
        </form>
      </header>
      {connection ? (
        <Provider value={connection.client} key={connection.key}>
          <Dashboard />
        </Provider>
      ) : (
        <p className="card quiet">Enter your SAIR key to see your Runs. It stays in this tab's memory.</p>
      )}
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
