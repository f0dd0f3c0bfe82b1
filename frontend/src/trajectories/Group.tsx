import type { CSSProperties } from "react";
import { Link } from "react-router";
import type { Ranked } from "../api/types";
import { plural } from "../lib/format";
import { InStep } from "../player/Transport";
import { Video } from "../player/Video";
import { Outcome } from "../ui/badges";
import { RewardSplit } from "./RewardSplit";

type Props = { attempts: Ranked[]; across: number; sharp: boolean; current?: number };

/** A group's attempts, the best first, playing in step. */
export function Group({ attempts, across, sharp, current }: Props) {
  return (
    <InStep attempts={attempts}>
      {(clock) => (
        <ol className="group" style={{ "--across": across } as CSSProperties}>
          {attempts.map((attempt) => (
            <li key={attempt.id} className={attempt.id === current ? "current" : undefined}>
              <Video attempt={attempt} clock={clock} sharp={sharp}>
                {attempt.rank && (
                  <span className={`corner rank ${attempt.rank === 1 ? "first" : ""}`}>{attempt.rank}</span>
                )}
                <div className="outcome">
                  <Outcome {...attempt} />
                </div>
              </Video>
              <div className="row small">
                <Link to={`/trajectories/${attempt.id}`}>Attempt {attempt.id}</Link>
                <span className="muted push number">{plural(attempt.steps, "step")}</span>
              </div>
              <RewardSplit attempt={attempt} among={attempts} />
            </li>
          ))}
        </ol>
      )}
    </InStep>
  );
}
