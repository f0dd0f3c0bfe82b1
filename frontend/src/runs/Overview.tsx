import { Link } from "react-router";
import { api } from "../api/client";
import { isUnderWay, rankedIterations, useGroup } from "../api/hooks";
import type { Run, Schemas } from "../api/types";
import { count, duration, fixed, plural, sentence } from "../lib/format";
import { SUCCESS } from "../lib/metrics";
import { withQuery } from "../lib/url";
import { changeOf, Headlines } from "../results/Headlines";
import { HeldOut, rangeOf } from "../results/HeldOut";
import { Group } from "../trajectories/Group";
import { Badge } from "../ui/badges";
import { Exports } from "../ui/Exports";
import { Card } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { ReviewSwitch } from "./Controls";
import { Curves } from "./Curves";
import { Log } from "./Log";
import { Phases } from "./Loop";
import { useRun } from "./RunPage";

function headingOf({ status, config }: Run, { title, iteration }: Schemas["Progress"]): string {
  if (status === "paused") return `Iteration ${iteration}/${config.iterations}: waiting for your review`;
  return status === "failed" || status === "cancelled" ? `Stopped at “${title}”` : title;
}

function Sampled({ run, id }: { run: Run; id: number }) {
  return (
    <Loaded query={useGroup(id)}>
      {({ attempts, attempts: [first] }) => (
        <Card
          title={`“${sentence(first?.instruction ?? "")}”`}
          about={
            run.dataset
              ? `One group of recordings${first?.rank ? ", as the objective ranked it" : ""}.`
              : `One start of iteration ${first?.iteration}, as the policy saw it${first?.rank ? " and as the objective ranked it" : ""}.`
          }
          actions={<Link to={`/runs/${run.id}/trajectories?selected=${id}`}>All trajectories</Link>}
        >
          <Group attempts={attempts.slice(0, 6)} across={6} sharp={false} />
        </Card>
      )}
    </Loaded>
  );
}

function LatestGroup({ run }: { run: Run }) {
  const query = { iteration: rankedIterations(run) || 1, limit: 1 };
  const { data } = api.useQuery(
    "get",
    "/api/runs/{run_id}/trajectories",
    { params: { path: { run_id: run.id }, query } },
    { refetchInterval: ({ state }) => isUnderWay(run) && !state.data?.total && 2000 },
  );
  return data?.items[0] && <Sampled run={run} id={data.items[0].id} />;
}

function Decision({ iteration }: { iteration: Schemas["Iteration"] }) {
  const { promoted, reason, measure, verdict, candidate, held_out } = iteration;
  return (
    <tr>
      <th scope="row">
        {candidate ? (
          <Link to={`/policies?version=${candidate}`}>{iteration.iteration}</Link>
        ) : (
          iteration.iteration
        )}
      </th>
      <td>
        <Badge tone={promoted ? "good" : "warn"}>{promoted ? "Promoted" : "Not promoted"}</Badge>
      </td>
      <td>
        {sentence(reason)}
        {verdict === "inconclusive" &&
          measure &&
          (promoted ? ": no worse, if not clearly better" : ", which may be chance")}
        .
        {measure && (
          <p className="muted small">
            Net preference for it on all {count(iteration.candidate_metrics?.episodes ?? 0)} test starts:{" "}
            {SUCCESS.showChange(measure.value)} points ({changeOf(measure, SUCCESS)}).
          </p>
        )}
        {held_out && held_out.pairs > 0 && (
          <p className="muted small">
            Of {plural(held_out.pairs, "pair")} (95%: {rangeOf(held_out)}), with a KL of{" "}
            {fixed(held_out.kl, 3)}.
          </p>
        )}
      </td>
      <td className="number">{count(iteration.pairs)}</td>
      <td className="number">{duration(iteration.seconds)}</td>
    </tr>
  );
}

export function Overview() {
  const run = useRun();
  const version = { params: { path: { objective: run.objective_version } } };
  const prompt = api.useQuery("get", "/api/objectives/{objective}", version).data?.prompt;
  return (
    <>
      {run.status === "paused" && (
        <Notice tone="accent" action={<Link to={`/runs/${run.id}/pairs`}>Review the pairs</Link>}>
          Iteration {run.progress?.iteration} is ranked, and waits for you. Labels that you give now reach its
          training.
        </Notice>
      )}
      {run.progress && (
        <Card
          title={headingOf(run, run.progress)}
          about={prompt && `Towards: “${prompt}”`}
          actions={run.status !== "paused" && <ReviewSwitch run={run} />}
        >
          <Phases run={run} />
        </Card>
      )}
      {run.after && <Headlines {...run} after={run.after} />}
      {run.dataset && run.clipped !== null && <HeldOut run={run} />}
      {run.iterations.length > 0 && <Curves run={run} />}
      {run.progress && <LatestGroup run={run} />}
      <div className="split">
        <Card
          title="Promotions"
          about={`Each candidate meets its parent on ${run.dataset ? "held-out groups" : "fresh starts"}. One that isn't promoted is set aside.`}
        >
          {run.iterations.length ? (
            <table>
              <thead>
                <tr>
                  <th>Iteration</th>
                  <th>Decision</th>
                  <th>Why</th>
                  <th className="number">Pairs</th>
                  <th className="number">Time</th>
                </tr>
              </thead>
              <tbody>
                {run.iterations.toReversed().map((each) => (
                  <Decision key={each.iteration} iteration={each} />
                ))}
              </tbody>
            </table>
          ) : (
            <p className="muted">Decisions and curves appear as each iteration ends.</p>
          )}
        </Card>
        <Log run={run} />
      </div>
      {rankedIterations(run) > 0 && (
        <Card title="Export" about="The run's trajectories, as its objective ranked them.">
          <Exports urlOf={(format) => withQuery(`/api/runs/${run.id}/export`, { format })} />
        </Card>
      )}
    </>
  );
}
