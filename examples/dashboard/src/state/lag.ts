import { useEffect, useId, useSyncExternalStore } from "react";

/** Why a part of the page is not current. A number is the time of a snapshot that Runs have moved past. */
export type Lag = "reading" | "failed" | number;

const lagByPart = new Map<string, Lag>();
const listeners = new Set<() => void>();
let lags: Lag[] = [];

function announce() {
  lags = [...lagByPart.values()];
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Keeps the page from saying "Live" while this component is on screen and has a lag. */
export function useLag(lag: Lag | undefined): void {
  const part = useId();
  useEffect(() => {
    if (lag === undefined) return;
    lagByPart.set(part, lag);
    announce();
    return () => {
      lagByPart.delete(part);
      announce();
    };
  }, [part, lag]);
}

/** The lags of everything on screen. */
export const useLags = () => useSyncExternalStore(subscribe, () => lags);
