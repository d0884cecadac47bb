import { useEffect, useReducer, useState } from "react";
import { createRoot } from "react-dom/client";
import { type Gateway, GatewayContext } from "./gateway.ts";
import { socketFor } from "./socket.ts";
import { goTo, ROUTES } from "./state/use-route.ts";
import { Dashboard } from "./views/dashboard.tsx";
import { KeyForm } from "./views/key-form.tsx";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/layout.css";
import "./styles/views.css";
import "./styles/campaign.css";
import "./styles/grid.css";

const GATEWAY_URL: string = import.meta.env.VITE_GATEWAY_URL ?? "http://127.0.0.1:4000/graphql";
const IS_DEMO = import.meta.env.VITE_DEMO === "true";

function App() {
  // The key lives in this state only. A reload forgets it.
  const [key, setKey] = useState(IS_DEMO ? "demo" : "");
  const [refreshes, refresh] = useReducer((times: number) => times + 1, 0);
  const [gateway, setGateway] = useState<Gateway>();

  useEffect(() => {
    if (!key) return setGateway(undefined);
    const socket = socketFor(GATEWAY_URL, key);
    setGateway({ url: GATEWAY_URL, key, socket, refresh });
    // Disposing of a socket that never connected rejects.
    return () => void Promise.resolve(socket.dispose()).catch(() => {});
  }, [key, refreshes]);

  function changeKey(typed: string) {
    if (key && typed !== key) goTo(ROUTES.history);
    setKey(typed);
    refresh();
  }

  return (
    <>
      <header>
        <h1>Playground Runs {IS_DEMO && <span className="badge warn">Demo data</span>}</h1>
        <KeyForm initial={key} isSecret={!IS_DEMO} onKey={changeKey} />
      </header>
      {gateway ? (
        // Another key gets a new tree, so that nothing of one account is left for the next.
        <GatewayContext value={gateway} key={gateway.key}>
          <Dashboard />
        </GatewayContext>
      ) : (
        <main className="card">
          <div className="empty">
            <h2>Enter your SAIR key to see your Runs</h2>
            <p className="quiet">
              It stays in this tab's memory, and goes only to the gateway at {GATEWAY_URL}.
            </p>
          </div>
        </main>
      )}
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
