import { Area, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import type { Metrics, Run } from "../api/types";
import { fixed } from "../lib/format";
import { ALL_STEPS, COLLISIONS, intervalOf, type Metric, SUCCESS } from "../lib/metrics";
import { AXIS } from "../ui/colours";
import { Card } from "../ui/layout";

type Point = {
  iteration: number;
  value: number | null;
  band?: [number, number] | null;
  rejected?: number | null;
};

type ChartProps = {
  title: string;
  points: Point[];
  last: number;
  show: (value: number | null | undefined) => string;
  tick?: (value: number) => string;
  domain?: [number | "auto", number | "auto"];
  limit?: number;
  height: number;
};

function Chart({
  title,
  points,
  last,
  show,
  tick = show,
  domain = ["auto", "auto"],
  limit,
  height,
}: ChartProps) {
  const still = { isAnimationActive: false };
  const latest = points.findLast((point) => point.value !== null);
  const describe = (point?: Point) =>
    point && (
      <div className="tooltip">
        <b>{point.iteration ? `Iteration ${point.iteration}` : "At the start"}</b>: {show(point.value)}
        {point.band && ` (${show(point.band[0])} to ${show(point.band[1])})`}
        {point.rejected != null && <p>Its candidate, not promoted: {show(point.rejected)}</p>}
      </div>
    );
  return (
    <figure className="stack tight">
      <figcaption className="row">
        <span className="label">{title}</span> <b className="push">{show(latest?.value)}</b>
      </figcaption>
      <ComposedChart responsive data={points} title={title} style={{ height }} margin={{ top: 8, right: 8 }}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          dataKey="iteration"
          type="number"
          domain={[points[0]?.iteration ?? 0, last]}
          ticks={Array.from({ length: last + 1 }, (_, at) => at).slice(points[0]?.iteration)}
          {...AXIS}
          height={22}
        />
        <YAxis domain={domain} tickFormatter={tick} axisLine={false} {...AXIS} width={44} />
        <Tooltip
          {...still}
          cursor={{ stroke: "var(--edge)" }}
          content={({ payload }) => describe(payload[0]?.payload)}
        />
        {limit && (
          <ReferenceLine y={limit} stroke="var(--muted)" strokeDasharray="4 3" ifOverflow="extendDomain" />
        )}
        <Area
          {...still}
          dataKey="band"
          stroke="none"
          fill="var(--success)"
          fillOpacity={0.16}
          activeDot={false}
        />
        <Line
          {...still}
          dataKey="value"
          stroke="var(--success)"
          strokeWidth={2}
          connectNulls
          dot={{ r: 2.5, fill: "var(--success)" }}
        />
        <Line
          {...still}
          dataKey="rejected"
          stroke="none"
          dot={{ r: 3.5, stroke: "var(--muted)", strokeWidth: 1.5, fill: "var(--surface)" }}
        />
      </ComposedChart>
    </figure>
  );
}

function tested({ iterations }: Run, metric: Metric): Point[] {
  const point = (iteration: number, metrics?: Metrics | null) => ({
    iteration,
    value: metrics?.[metric.key] ?? null,
    band: intervalOf(metrics, metric),
  });
  return [
    point(0, iterations.find((each) => each.parent_metrics)?.parent_metrics),
    ...iterations.map(({ iteration, promoted, candidate_metrics, parent_metrics }) => ({
      ...point(iteration, promoted ? candidate_metrics : parent_metrics),
      rejected: promoted ? null : candidate_metrics?.[metric.key],
    })),
  ];
}

export function Curves({ run }: { run: Run }) {
  const last = run.config.iterations ?? run.iterations.length;
  const trained = (key: "loss" | "margin" | "kl") => ({
    points: run.iterations.map((each) => ({ iteration: each.iteration, value: each[key] ?? null })),
    last,
    show: fixed,
    tick: (value: number) => fixed(value),
    height: 120,
  });
  const measured = [SUCCESS, COLLISIONS, ALL_STEPS].filter(
    ({ key }) => run.iterations[0]?.rollouts[key] !== null,
  );
  return (
    <>
      {!run.dataset && (
        <Card
          title="By iteration"
          about="The policy that was kept, with 95% intervals, on each iteration's own few test starts. A ring is a candidate that wasn't promoted."
        >
          <div className="columns">
            {measured.map((metric) => (
              <Chart
                key={metric.key}
                title={metric.title}
                points={tested(run, metric)}
                last={last}
                show={metric.show}
                tick={metric === ALL_STEPS ? (value) => fixed(value, 0) : (value) => metric.show(value)}
                domain={metric === ALL_STEPS ? undefined : [0, 1]}
                height={170}
              />
            ))}
          </div>
        </Card>
      )}
      <Card
        title="Training"
        about="At the end of each iteration's training. The loss starts at 0.69, and training stops early at the dashed KL limit."
      >
        <div className="columns">
          <Chart title="Preference loss" {...trained("loss")} domain={[0, "auto"]} />
          <Chart title="Margin of chosen over rejected" {...trained("margin")} domain={[0, "auto"]} />
          <Chart
            title="KL: how far it moved from its parent"
            {...trained("kl")}
            domain={[0, "auto"]}
            limit={run.config.training?.max_kl ?? undefined}
          />
        </div>
      </Card>
    </>
  );
}
