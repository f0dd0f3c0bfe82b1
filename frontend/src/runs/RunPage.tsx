import "./runs.css";
import { useEffect, useRef } from "react";
import { Link, NavLink, Outlet, useOutletContext, useParams } from "react-router";
import { refresh } from "../api/client";
import { useObjectives, useWork } from "../api/hooks";
import type { Run } from "../api/types";
import { DatasetLink } from "../datasets/DatasetLink";
import { moment } from "../lib/format";
import { objectivePath, withQuery } from "../lib/url";
import { EvaluationView } from "../results/EvaluationView";
import { HeldOut } from "../results/HeldOut";
import { Result } from "../results/Result";
import { NotOnRobot, Status } from "../ui/badges";
import { PageHeading } from "../ui/layout";
import { Empty, Failure, Loaded } from "../ui/states";
import { useControls } from "./Controls";
import { Trouble } from "./Trouble";

export const useRun = () => useOutletContext<Run>();

export function RunResult() {
  const run = useRun();
  if (run.dataset) {
    return (
      <>
        <HeldOut run={run} />
        <Empty title="There is no before and after">
          <p>
            This run learned from recordings, and neither policy has acted. Try the new one on your robot,
            with care.
          </p>
        </Empty>
      </>
    );
  }
  if (run.after) return <Result {...run} after={run.after} names={["Before", "After"]} />;
  return (
    <Empty title="No result yet">
      <p>
        After the last iteration, the first and the final policy try the same starts, which nothing was
        trained on.
      </p>
    </Empty>
  );
}

function Frame({ run }: { run: Run }) {
  const { buttons, error } = useControls(run);
  // A new phase means new attempts, pairs or versions.
  const phase = `${run.status} ${run.progress?.iteration} ${run.progress?.phase}`;
  const seen = useRef(phase);
  useEffect(() => {
    if (seen.current !== phase) void refresh();
    seen.current = phase;
  }, [phase]);
  // One that a run derived for its dataset is known only by its version.
  const named = useObjectives().data?.items.some((each) => each.name === run.objective);
  const objective = withQuery(objectivePath(named ? run.objective : run.objective_version), {
    tab: "versions",
    to: run.objective_version,
    run: run.id,
  });

  return (
    <>
      <PageHeading
        title={run.objective}
        badges={
          <>
            <Status status={run.status} />
            {run.dataset && <NotOnRobot />}
          </>
        }
        about={
          <>
            <code>{run.id}</code> · {moment(run.created_at)} ·{" "}
            {run.dataset && (
              <>
                on <DatasetLink id={run.dataset} /> ·{" "}
              </>
            )}
            <Link to={objective}>its objective</Link> ·{" "}
            <Link to={`/policies?version=${run.policy}`}>its latest policy</Link>
          </>
        }
        actions={buttons}
      />
      <Failure error={error} />
      <Trouble work={run} />
      <nav className="tabs" aria-label="This run">
        <NavLink to={`/runs/${run.id}`} end>
          Overview
        </NavLink>
        <NavLink to={`/runs/${run.id}/trajectories`}>Trajectories</NavLink>
        <NavLink to={`/runs/${run.id}/pairs`}>Pair review</NavLink>
        <NavLink to={`/runs/${run.id}/result`}>{run.dataset ? "Result" : "Before and after"}</NavLink>
      </nav>
      <Outlet context={run} />
    </>
  );
}

export function RunPage() {
  const { id = "" } = useParams();
  return (
    <Loaded query={useWork(id)}>
      {(work) =>
        "config" in work ? (
          <Frame key={id} run={work} />
        ) : (
          <>
            <PageHeading title="Evaluation" />
            <EvaluationView evaluation={work} />
          </>
        )
      }
    </Loaded>
  );
}
