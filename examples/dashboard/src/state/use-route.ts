import { useSyncExternalStore } from "react";

/** The view is in the address, so that the browser's Back button stays on the page and keeps the key. */
export const ROUTES = {
  history: "#",
  newRun: "#new",
  problems: "#problems",
  solvers: "#solvers",
  run: (id: string) => `#${new URLSearchParams({ run: id })}`,
};

export const VIEWS = [
  ["Runs", ROUTES.history],
  ["Problems", ROUTES.problems],
  ["Solvers", ROUTES.solvers],
  ["New Run", ROUTES.newRun],
] as const;

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function useRoute() {
  const route = useSyncExternalStore(subscribe, () => location.hash || ROUTES.history);
  const view = VIEWS.find(([, href]) => href === route)?.[0] ?? "Runs";
  return { route, view, runId: new URLSearchParams(route.slice(1)).get("run") };
}

export function goTo(route: string): void {
  location.hash = route;
}
