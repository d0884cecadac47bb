import { useEffect, useReducer } from "react";
import type { AllowanceFragment, QuotaFieldsFragment } from "./generated/graphql.ts";
import { Bar, timeUntil } from "./parts.tsx";

interface GaugeProps {
  title: string;
  quota: QuotaFieldsFragment;
  /** The part of the limit that active Runs hold, besides `quota.used`. */
  held?: number;
  unit?: string;
}

function Gauge({ title, quota: { limit, used, remaining, resetAt }, held = 0, unit = "" }: GaugeProps) {
  const amount = (value: number) => unit + value.toLocaleString("en", { maximumFractionDigits: 4 });
  const spent = `${amount(used)} used${held > 0 ? `, ${amount(held)} held` : ""}`;
  return (
    <div className="card">
      <h2>{title}</h2>
      <p className="figure">
        {remaining === null ? "No limit" : amount(remaining)}
        {limit !== null && <small> of {amount(limit)} left</small>}
      </p>
      <Bar label={spent} total={limit ?? 0} parts={{ used, held }} />
      <p className="row quiet">
        <span>{spent}</span>
        {resetAt && <span>resets {timeUntil(resetAt)}</span>}
      </p>
    </div>
  );
}

export function Gauges({ usage: { credits, quotas } }: { usage: AllowanceFragment }) {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const clock = setInterval(tick, 30_000);
    return () => clearInterval(clock);
  }, []);

  const { dailyAllowance: limit, consumed: used, available: remaining, resetsAt: resetAt } = credits;
  return (
    <>
      <Gauge title="Credits" quota={{ limit, used, remaining, resetAt }} held={credits.reserved} />
      <Gauge title="Runs today" quota={quotas.runsPerUtcDay} />
      <Gauge title="Cost today" quota={quotas.costUsdPerUtcDay} unit="$" />
    </>
  );
}
