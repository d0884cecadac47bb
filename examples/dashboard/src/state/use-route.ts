import { useSyncExternalStore } from "react";

/** The view is in the address, so that the browser's Back button stays on the page and keeps the key. */
export const ROUTES = {
  history: "#",
  newRun: "#new",
  solvers: "#solvers",
  run: (id: string) => `#${new URLSearchParams({ run: id })}`,
};

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function useRoute() {
  const route = useSyncExternalStore(subscribe, () => location.hash || ROUTES.history);
  return { route, runId: new URLSearchParams(route.slice(1)).get("run") };
}

export function goTo(route: string): void {
  location.hash = route;
}
