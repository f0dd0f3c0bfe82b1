import type { Run, Schemas } from "../api/types";
import { count } from "../lib/format";
import { verdictOn } from "../lib/metrics";
import { Card } from "../ui/layout";
import { changeOf, Headlines, shownMetrics } from "./Headlines";
import { Starts } from "./Starts";

type Props = Pick<Run, "id" | "before" | "difference" | "task_differences"> & {
  after: Schemas["Metrics"];
  names: [string, string];
};

/** A run's final evaluation, or an evaluation of its own. */
export function Result(props: Props) {
  const { id, before, after, task_differences, names } = props;
  const metrics = shownMetrics(after);
  return (
    <>
      <Headlines {...props} />
      {before && <Starts id={id} names={names} collisions={after.collision_rate !== null} />}
      <Card title="By task" about={before && "With the 95% interval of each paired difference."}>
        <table>
          <thead>
            <tr>
              <th>Task</th>
              <th className="number">Starts</th>
              {metrics.map((metric) => (
                <th key={metric.key} className="number">
                  {metric.title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.entries(after.tasks).map(([task, own]) => (
              <tr key={task}>
                <th scope="row">{task}</th>
                <td className="number">{count(own.episodes)}</td>
                {metrics.map((metric) => {
                  const change = task_differences?.[task]?.[metric.key];
                  if (own[metric.key] === null)
                    return (
                      <td key={metric.key} className="number muted">
                        –
                      </td>
                    );
                  return (
                    <td key={metric.key} className="number">
                      {before && (
                        <span className="muted">{metric.show(before.tasks[task]?.[metric.key])} → </span>
                      )}
                      <b className={verdictOn(change, metric)}>{metric.show(own[metric.key])}</b>
                      <p className="muted small">{changeOf(change, metric)}</p>
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </Card>
    </>
  );
}
