import { useState } from "react";
import { amount, clock, when } from "../format.ts";
import { useGateway } from "../gateway.ts";
import { LiveApiStatusDocument } from "../generated/graphql.ts";
import { explain } from "../parts/notices.tsx";
import { useLags } from "../state/lag.ts";
import { type Answer, useAnswer } from "../state/use-answer.ts";

const FAR_OFF_MS = 60_000;

/** Says whether what the page shows is current: a quiet line while it is, and a banner while it isn't. */
export function Freshness({ streams }: { streams: Answer<object>[] }) {
  const { refresh, url } = useGateway();
  const lags = useLags();
  const status = useAnswer(LiveApiStatusDocument, {});
  const { callLimit, callsRemaining, resetsAt, nextPollAt, failingSince } =
    status.data?.apiStatusUpdated ?? {};

  // One outage can show as failing polls and then as a closed socket. It dates from the first of these.
  const [since, setSince] = useState(Infinity);
  const stale = streams.filter(({ staleSince }) => staleSince !== undefined);
  const starts = [
    ...stale.map(({ staleSince }) => staleSince ?? 0),
    ...(failingSince ? [Date.parse(failingSince)] : []),
  ];
  const earliest = starts.length > 0 ? Math.min(since, ...starts) : Infinity;
  if (earliest !== since) setSince(earliest);
  const isStale = since !== Infinity;

  const error = stale.flatMap(({ errors = [] }) => errors).find(({ path = [] }) => path.length <= 1);
  const isOffline = status.staleSince !== undefined && !status.errors;
  const hasData = streams.some(({ data }) => data);
  const isFarOff = nextPollAt && Date.parse(nextPollAt) - Date.now() > FAR_OFF_MS;

  function cause(): string {
    if (isOffline) return `The gateway at ${url} can't be reached. The page keeps trying.`;
    if (error) return explain(error);
    if (!failingSince) return "Catching up…";
    const nextTry = isFarOff ? `tries again at ${when(nextPollAt)}` : "keeps trying";
    return `Reads from the SAIR API are failing, or too few calls are left. The gateway ${nextTry}.`;
  }

  function state(): [label: string, tone: string] {
    if (isStale) return ["Not live", "warn"];
    if (lags.includes("failed")) return ["Partly out of date", "warn"];
    if (lags.includes("reading")) return ["Reading…", "plain"];
    const snapshots = lags.filter((lag) => typeof lag === "number");
    if (snapshots.length > 0) return [`As of ${clock(Math.min(...snapshots))}`, "plain"];
    return isFarOff ? [`Next check at ${when(nextPollAt)}`, "plain"] : ["Live", "good"];
  }

  const [label, tone] = state();
  return (
    <>
      <section className="freshness quiet" aria-label="Freshness">
        <span>
          <i className={`fill ${tone}`} /> {label}
        </span>
        {callLimit != null && callsRemaining != null && (
          <span>
            {amount(callsRemaining)} of {amount(callLimit)} API calls left
            {resetsAt && ` until ${clock(resetsAt)}`}
          </span>
        )}
        <button type="button" className="link" onClick={refresh}>
          Refresh
        </button>
      </section>
      {isStale && (
        <div className={`notice stale ${hasData ? "warn" : "bad"}`} role="alert">
          <p>
            <strong>{hasData ? `Not updated since ${when(since)}.` : "Nothing could be read."}</strong>{" "}
            {cause()}
          </p>
        </div>
      )}
    </>
  );
}
