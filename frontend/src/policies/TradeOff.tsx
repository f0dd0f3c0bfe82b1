import { CartesianGrid, ErrorBar, Scatter, ScatterChart, Tooltip, XAxis, YAxis } from "recharts";
import type { Metrics, Run } from "../api/types";
import { fixed, plural } from "../lib/format";
import { ALL_STEPS, COLLISIONS, intervalOf, type Metric, SUCCESS } from "../lib/metrics";
import { useUrl } from "../lib/url";
import { AXIS, colourAt } from "../ui/colours";
import { Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { Empty } from "../ui/states";
import { usePolicyName } from "./names";

type Entry = { policy: string; series: string; metrics: Metrics; colour: string };

function Plot({
  entries,
  metric,
  onSelect,
}: {
  entries: Entry[];
  metric: Metric;
  onSelect: (id: string) => void;
}) {
  const error = (metrics: Metrics, of: Metric) =>
    intervalOf(metrics, of)?.map((end) => Math.abs(end - (metrics[of.key] ?? 0)));
  const rate = metric === COLLISIONS;
  const describe = (entry?: Entry) =>
    entry && (
      <div className="tooltip">
        <b>{entry.series}</b> <code>{entry.policy}</code>
        {[SUCCESS, metric].map(({ key, title, show }) => (
          <p key={key}>
            {title}: {show(entry.metrics[key])}
          </p>
        ))}
      </div>
    );
  return (
    <ScatterChart
      responsive
      title={`Success against ${metric.title}`}
      style={{ height: 250 }}
      margin={{ top: 8, right: 16 }}
    >
      <CartesianGrid stroke="var(--line)" />
      <XAxis
        type="number"
        dataKey="x"
        domain={rate ? [0, 1] : ["auto", "auto"]}
        tickFormatter={(value) => (rate ? metric.show(value) : fixed(value, 0))}
        {...AXIS}
        height={42}
        label={{ value: metric.title, position: "insideBottom" }}
      />
      <YAxis
        type="number"
        dataKey="y"
        domain={[0, 1]}
        tickFormatter={(value) => SUCCESS.show(value)}
        {...AXIS}
        width={58}
        label={{ value: SUCCESS.title, angle: -90, position: "insideLeft", textAnchor: "middle" }}
      />
      <Tooltip
        isAnimationActive={false}
        cursor={false}
        content={({ payload }) => describe(payload[0]?.payload)}
      />
      {entries.map((entry) => {
        const { policy: id, metrics, colour } = entry;
        const point = {
          x: metrics[metric.key],
          y: metrics.success_rate,
          dx: error(metrics, metric),
          dy: error(metrics, SUCCESS),
        };
        return (
          <Scatter
            key={id}
            data={[{ ...entry, ...point }]}
            fill={colour}
            isAnimationActive={false}
            onClick={() => onSelect(id)}
            cursor="pointer"
          >
            <ErrorBar dataKey="dx" direction="x" stroke={colour} width={0} isAnimationActive={false} />
            <ErrorBar dataKey="dy" direction="y" stroke={colour} width={0} isAnimationActive={false} />
          </Scatter>
        );
      })}
    </ScatterChart>
  );
}

/** Only runs that were measured on the same tasks share a plot. */
export function TradeOff({ runs, onSelect }: { runs: Run[]; onSelect: (id: string) => void }) {
  const [url, nameOf] = [useUrl(), usePolicyName()];
  const sets = Map.groupBy(
    runs.filter((run) => run.after),
    ({ config }) => `${config.suite}: ${config.tasks?.toSorted().join(", ")}`,
  );
  const [largest = ""] = [...sets].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  const chosen = url.oneOf("tasks", [...sets.keys()]) ?? largest;
  const shown = sets.get(chosen)?.toReversed() ?? [];
  const objectives = [...new Set(shown.map((run) => run.objective))];
  const entries = new Map<string, Entry>();
  for (const { base, before } of shown) {
    if (before)
      entries.set(base, { policy: base, series: nameOf(base), metrics: before, colour: "var(--muted)" });
  }
  for (const { policy, base, objective, after } of shown) {
    const colour = colourAt(objectives.indexOf(objective));
    if (after && policy !== base) entries.set(policy, { policy, series: objective, metrics: after, colour });
  }
  const all = [...entries.values()];
  const metrics = [COLLISIONS, ALL_STEPS].filter(({ key }) =>
    all.some((entry) => entry.metrics[key] !== null),
  );

  return (
    <Card
      title="What each objective trades"
      about="Each run's final policy, with 95% intervals. Up and to the left is better."
    >
      {sets.size > 1 && (
        <Select
          label="Measured on"
          value={chosen}
          options={[...sets].map(([name, own]) => [name, `${name} (${plural(own.length, "run")})`])}
          onChange={(tasks) => url.set({ tasks })}
        />
      )}
      {all.length ? (
        <>
          <div className="columns">
            {metrics.map((metric) => (
              <Plot key={metric.key} entries={all} metric={metric} onSelect={onSelect} />
            ))}
          </div>
          <ul className="legend small">
            {[...new Map(all.map((entry) => [entry.series, entry.colour]))].map(([series, colour]) => (
              <li key={series}>
                <span className="swatch" style={{ color: colour }} /> {series}
              </li>
            ))}
          </ul>
        </>
      ) : (
        <Empty title="No run on a suite has finished yet" />
      )}
    </Card>
  );
}
