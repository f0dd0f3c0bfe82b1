import { Link } from "react-router";
import { useRuns } from "../api/hooks";
import type { Run } from "../api/types";
import { duration, moment, percent } from "../lib/format";
import { COLLISIONS, type Metric, SOLVED_STEPS, SUCCESS, verdictOn } from "../lib/metrics";
import { useUrl } from "../lib/url";
import { NotOnRobot, Status } from "../ui/badges";
import { Pager } from "../ui/fields";
import { PageHeading } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

const PAGE = 20;
const METRICS = [SUCCESS, COLLISIONS, SOLVED_STEPS];

function Change({ run, metric }: { run: Run; metric: Metric }) {
  const after = run.after?.[metric.key];
  if (after == null) return <span className="muted">–</span>;
  return (
    <>
      <span className="muted">{metric.show(run.before?.[metric.key])} → </span>
      <b className={verdictOn(run.difference?.[metric.key], metric)}>{metric.show(after)}</b>
    </>
  );
}

export function RunsPage() {
  const url = useUrl();
  const page = Math.max((url.whole("page") ?? 1) - 1, 0);
  const runs = useRuns(PAGE, page * PAGE);
  const pages = Math.ceil((runs.data?.total ?? 0) / PAGE);
  return (
    <>
      <PageHeading
        title="Runs"
        about="Each aligns a policy to one objective, and ends by measuring it against the policy that it began with."
        actions={
          (pages > 1 || page > 0) && (
            <Pager noun="page" at={page} total={pages} onChange={(to) => url.set({ page: to + 1 })} />
          )
        }
      />
      <div className="card">
        <Loaded query={runs}>
          {({ items }) =>
            items.length ? (
              <table>
                <thead>
                  <tr>
                    <th>Objective</th>
                    <th>Status</th>
                    <th className="number">Iterations</th>
                    {METRICS.map((metric) => (
                      <th key={metric.key} className="number">
                        {metric.title}
                      </th>
                    ))}
                    <th className="number">Started</th>
                  </tr>
                </thead>
                <tbody>
                  {items.map((run) => (
                    <tr key={run.id}>
                      <th scope="row">
                        <Link
                          to={`/runs/${run.id}`}
                          className="quiet stack"
                          style={{ gap: 0, overflowWrap: "anywhere" }}
                        >
                          {run.objective} <code className="muted">{run.id}</code>
                        </Link>
                      </th>
                      <td>
                        <Status status={run.status} />
                        <p className="muted small">
                          {run.status === "running"
                            ? run.progress?.title
                            : `${duration(run.seconds)} of work`}
                        </p>
                      </td>
                      <td className="number">
                        {run.iterations.length} of {run.config.iterations}
                      </td>
                      {run.dataset ? (
                        <td colSpan={METRICS.length} className="number">
                          <NotOnRobot />
                          {run.held_out?.accuracy != null && (
                            <p className="muted small">
                              {percent(run.held_out.accuracy)} accuracy on held-out pairs
                            </p>
                          )}
                        </td>
                      ) : (
                        METRICS.map((metric) => (
                          <td key={metric.key} className="number">
                            <Change run={run} metric={metric} />
                          </td>
                        ))
                      )}
                      <td className="number muted">{moment(run.created_at)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            ) : (
              <Empty title={page ? "There are no more runs" : "No runs yet"}>
                <Link to="/runs/new" className="button primary">
                  Launch a run
                </Link>
              </Empty>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
