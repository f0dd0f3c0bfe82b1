import { Link, type RouteObject, useRouteError } from "react-router";
import { DatasetPage } from "../datasets/DatasetPage";
import { DatasetsPage } from "../datasets/DatasetsPage";
import { Episodes } from "../datasets/Episodes";
import { Scores } from "../datasets/Scores";
import { Setup } from "../datasets/Setup";
import { ObjectivePage } from "../objectives/ObjectivePage";
import { ObjectivesPage } from "../objectives/ObjectivesPage";
import { ComparePage } from "../policies/ComparePage";
import { PoliciesPage } from "../policies/PoliciesPage";
import { ReviewPage } from "../review/ReviewPage";
import { LaunchPage } from "../runs/LaunchPage";
import { Overview } from "../runs/Overview";
import { RunPage, RunResult } from "../runs/RunPage";
import { RunsPage } from "../runs/RunsPage";
import { TrajectoriesPage } from "../trajectories/TrajectoriesPage";
import { TrajectoryPage } from "../trajectory/TrajectoryPage";
import { Empty } from "../ui/states";
import { Home } from "./Home";
import { Shell } from "./Shell";

function NotFound() {
  return (
    <Empty title="There is no such page">
      <title>Not found · GRAPE</title>
      <Link to="/">Go to the latest run</Link>
    </Empty>
  );
}

function Crashed() {
  return (
    <Empty title="This page couldn't be shown">
      <p>{String(useRouteError())}</p>
      <button type="button" onClick={() => location.reload()}>
        Reload
      </button>
    </Empty>
  );
}

// All in one bundle, so that a page opens even while the API restarts.
const pages: RouteObject[] = [
  { index: true, Component: Home },
  { path: "objectives", Component: ObjectivesPage },
  { path: "objectives/:name", Component: ObjectivePage },
  { path: "datasets", Component: DatasetsPage },
  {
    path: "datasets/:dataset",
    Component: DatasetPage,
    children: [
      { index: true, Component: Episodes },
      { path: "setup", Component: Setup },
      { path: "scores", Component: Scores },
    ],
  },
  { path: "runs", Component: RunsPage },
  { path: "runs/new", Component: LaunchPage },
  {
    path: "runs/:id",
    Component: RunPage,
    children: [
      { index: true, Component: Overview },
      { path: "trajectories", Component: TrajectoriesPage },
      { path: "pairs", Component: ReviewPage },
      { path: "result", Component: RunResult },
    ],
  },
  { path: "trajectories/:id", Component: TrajectoryPage },
  { path: "policies", Component: PoliciesPage },
  { path: "policies/compare", Component: ComparePage },
  { path: "*", Component: NotFound },
];

export const routes: RouteObject[] = [
  { Component: Shell, children: [{ ErrorBoundary: Crashed, children: pages }] },
];
