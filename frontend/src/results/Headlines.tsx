import "./results.css";
import type { Estimate, Metrics } from "../api/types";
import { COLLISIONS, type Metric, SOLVED_STEPS, SUCCESS, verdictOn } from "../lib/metrics";
import { Badge } from "../ui/badges";

export type Measured = {
  before: Metrics | null;
  after: Metrics;
  difference: Record<string, Estimate> | null;
};

const VERDICTS = { good: "Better", bad: "Worse", plain: "No clear change" };

export const shownMetrics = (after: Metrics) =>
  [SUCCESS, COLLISIONS, SOLVED_STEPS].filter(
    (metric) => metric !== COLLISIONS || after.collision_rate !== null,
  );

export function changeOf(change: Estimate | undefined, { showChange }: Metric): string {
  return change?.low == null ? "" : `${showChange(change.low)} to ${showChange(change.high)}`;
}

function Interval({ change: { value, low, high }, tone }: { change: Estimate; tone: string }) {
  if (value === null || low == null || high == null) return null;
  const reach = 1.15 * Math.max(Math.abs(low), Math.abs(high)) || 1;
  const x = (at: number) => `${50 + (50 * at) / reach}%`;
  return (
    <svg className={`interval ${tone}`} aria-hidden>
      <line x2="100%" y1="50%" y2="50%" stroke="var(--line)" />
      <line x1="50%" x2="50%" y2="100%" stroke="var(--edge)" />
      <text x="50%" dx={value < 0 ? 5 : -5} y={7} textAnchor={value < 0 ? "start" : "end"}>
        no change
      </text>
      <line
        x1={x(low)}
        x2={x(high)}
        y1="50%"
        y2="50%"
        stroke="currentColor"
        strokeWidth={3}
        strokeLinecap="round"
      />
      <circle cx={x(value)} cy="50%" r={5} fill="currentColor" />
    </svg>
  );
}

export function Headlines({ before, after, difference }: Measured) {
  return (
    <div className="columns">
      {shownMetrics(after).map((metric) => {
        const change = difference?.[metric.key];
        const tone = verdictOn(change, metric);
        return (
          <section key={metric.key} className="card stack tight" aria-label={metric.title}>
            <div className="row">
              <h2 className="label grow">{metric.title}</h2>
              {change && <Badge tone={tone}>{VERDICTS[tone]}</Badge>}
            </div>
            <p className="figure">
              {before && <span className="muted">{metric.show(before[metric.key])} → </span>}
              {metric.show(after[metric.key])}
            </p>
            {change?.value != null && (
              <>
                <Interval change={change} tone={tone} />
                <p className="muted small">
                  <b>
                    {metric.showChange(change.value)} {metric.unit}
                  </b>{" "}
                  on the same starts{metric === COLLISIONS && " with an obstacle"}
                  {change.low != null && ` (95%: ${changeOf(change, metric)})`}
                </p>
              </>
            )}
          </section>
        );
      })}
    </div>
  );
}
