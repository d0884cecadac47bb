import { amount, when } from "../../format.ts";
import type { AllowanceFragment, QuotaFieldsFragment } from "../../generated/graphql.ts";
import { Bar, type Part } from "../../parts/bar.tsx";

interface GaugeProps {
  title: string;
  quota: QuotaFieldsFragment;
  /** The part of the limit that active Runs hold, besides `quota.used`. */
  held?: number;
  unit?: string;
}

function Gauge({ title, quota: { limit, used, remaining, resetAt }, held = 0, unit = "" }: GaugeProps) {
  const parts: Part[] = [
    ["used", used, "live"],
    ["held", held, "held"],
  ];
  return (
    <div className="card">
      <div className="row">
        <h2>{title}</h2>
        <p className="figure">
          {remaining === null ? "No limit" : unit + amount(remaining)}
          {limit !== null && <small> of {unit + amount(limit)} left</small>}
        </p>
      </div>
      <Bar parts={parts} total={limit ?? 0} />
      <p className="row quiet">
        <span>
          {unit + amount(used)} used{held > 0 && `, ${amount(held)} held`}
        </span>
        {resetAt && <span>resets {when(resetAt)}</span>}
      </p>
    </div>
  );
}

export function Gauges({ usage: { credits, quotas } }: { usage: AllowanceFragment }) {
  const { dailyAllowance: limit, consumed: used, available: remaining, resetsAt: resetAt } = credits;
  return (
    <section className="gauges" aria-label="Allowance">
      <Gauge title="Credits" quota={{ limit, used, remaining, resetAt }} held={credits.reserved} />
      <Gauge title="Runs today" quota={quotas.runsPerUtcDay} />
      <Gauge title="Cost today" quota={quotas.costUsdPerUtcDay} unit="$" />
      {credits.reserved > 0 && (
        <p className="quiet footnote">
          Held credits are set aside for active Runs. What a Run doesn't use comes back when it ends.
        </p>
      )}
    </section>
  );
}
