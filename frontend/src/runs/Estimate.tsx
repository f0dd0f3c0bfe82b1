import type { Schemas } from "../api/types";
import { count, duration, plural } from "../lib/format";

const BASES = {
  "earlier runs": "Going by your earlier runs, if nothing else is running.",
  reference: "For the built-in policy on two cores. Later estimates go by your own runs.",
};

export function Estimate({ config, seconds, attempts, basis }: Schemas["Forecast"]) {
  if (config.dataset) {
    return (
      <div role="status">
        <p className="figure">The policy fits</p>
        <p className="muted">
          It trains on {plural(config.tasks?.length ?? 0, "task")} under {config.objective}, and is measured
          on held-out groups. Nothing is run on a robot, and there is no estimate of the time.
        </p>
      </div>
    );
  }
  return (
    <div role="status">
      <p className="figure">{seconds === null ? "No estimate yet" : `About ${duration(seconds)}`}</p>
      <p className="muted">
        {count(attempts)} attempts. {basis ? BASES[basis] : "There will be one after this suite's first run."}
      </p>
    </div>
  );
}
