import "./reward.css";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Trajectory } from "../api/types";
import { plural } from "../lib/format";
import type { Clock } from "../player/clock";
import { Video } from "../player/Video";
import { Outcome } from "../ui/badges";

type Props = { attempt: Trajectory; clock: Clock; title?: ReactNode; first?: boolean; sharp?: boolean };

export const titleOf = ({ id, episode }: Trajectory) =>
  episode == null ? `Attempt ${id}` : `Episode ${episode}`;

/** An attempt's video, how it ended, and the way to its own page. */
export function Tile({ attempt, clock, title, first, sharp }: Props) {
  return (
    <>
      <Video attempt={attempt} clock={clock} sharp={sharp}>
        {title && <span className={`corner rank ${first ? "first" : ""}`}>{title}</span>}
        <div className="outcome">
          <Outcome {...attempt} />
        </div>
      </Video>
      <div className="row small">
        <Link to={`/trajectories/${attempt.id}`} className="cut">
          {titleOf(attempt)}
        </Link>
        <span className="muted push" style={{ flex: "none" }}>
          {plural(attempt.steps, "step")}
        </span>
      </div>
    </>
  );
}
