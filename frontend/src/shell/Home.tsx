import { Link, Navigate } from "react-router";
import { useRuns } from "../api/hooks";
import { Phases } from "../runs/Loop";
import logo from "../ui/logo.svg";
import { Loaded } from "../ui/states";

function Welcome() {
  return (
    <div className="welcome stack">
      <title>GRAPE</title>
      <img src={logo} alt="" width={56} height={56} />
      <h1>Say what you want from your robot</h1>
      <p className="muted">
        Write an objective in plain words. GRAPE ranks the policy's own attempts by it, trains on the
        preferences, and shows whether the new policy is better. It needs no demonstrations.
      </p>
      <div className="row">
        <Link to="/objectives" className="button primary">
          Write an objective
        </Link>
        <Link to="/runs/new" className="button">
          Run a built-in one
        </Link>
        <Link to="/datasets" className="button">
          Import your robot's recordings
        </Link>
      </div>
      <Phases />
    </div>
  );
}

export function Home() {
  return (
    <Loaded query={useRuns(1)}>
      {({ items: [latest] }) => (latest ? <Navigate to={`/runs/${latest.id}`} replace /> : <Welcome />)}
    </Loaded>
  );
}
