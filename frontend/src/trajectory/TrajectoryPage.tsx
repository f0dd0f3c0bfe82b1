import "./trajectory.css";
import { useEffect } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { api } from "../api/client";
import { ofTrajectory, useGroup, useTracks } from "../api/hooks";
import type { Ranked, Schemas } from "../api/types";
import { plural, sentence } from "../lib/format";
import { useUrl } from "../lib/url";
import { type Clock, useClock } from "../player/clock";
import { RewardSplit } from "../trajectories/RewardSplit";
import { titleOf } from "../trajectories/Tile";
import { Badge, Outcome } from "../ui/badges";
import { Pager } from "../ui/fields";
import { Card, PageHeading } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { Corrections } from "./Corrections";
import { Screen } from "./Screen";
import { Timeline } from "./Timeline";

/** A paused clock's step is in the URL, so that a link opens on that frame. */
function useStepInUrl(clock: Clock) {
  const { set } = useUrl();
  useEffect(() => {
    let [timer, last]: [number | undefined, number | null] = [undefined, clock.playing ? null : clock.step];
    const stop = clock.subscribe(() => {
      const step = clock.playing ? null : clock.step;
      if (step === last) return;
      last = step;
      clearTimeout(timer);
      timer = setTimeout(() => set({ step }), 150);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [clock, set]);
}

type Props = { attempt: Ranked; group: Schemas["Group"]; tracks: Schemas["Tracks"] };

function Inspector({ attempt, group, tracks }: Props) {
  const clock = useClock(attempt.steps, tracks.dt, useUrl().whole("step"));
  useStepInUrl(clock);
  const course = api.useQuery("get", "/api/trajectories/{trajectory_id}/course", ofTrajectory(attempt.id));
  return (
    <div className="inspector">
      <div className="stack loose beside">
        <Screen attempt={attempt} clock={clock} tracks={tracks} />
        {attempt.terms && (
          <Card title="Reward" about="Each term is relative to the others in its group.">
            <RewardSplit attempt={attempt} among={group.attempts} />
          </Card>
        )}
      </div>
      <div className="stack loose">
        <Loaded query={course}>
          {(loaded) => (
            <>
              <Timeline clock={clock} course={loaded} logProbs={tracks.log_probs} />
              {attempt.terms && (
                <Corrections attempt={attempt} group={group} stages={loaded.stages} clock={clock} />
              )}
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

function Attempt({ id }: { id: number }) {
  const [group, tracks, navigate] = [useGroup(id), useTracks(id), useNavigate()];
  return (
    <Loaded query={group}>
      {(loaded) => {
        const at = loaded.attempts.findIndex((each) => each.id === id);
        const attempt = loaded.attempts[at] as Ranked;
        const sampled = attempt.use === "training";
        const back = `/runs/${attempt.run}${sampled ? `/trajectories?selected=${id}` : ""}`;
        return (
          <>
            <PageHeading
              title={titleOf(attempt)}
              badges={
                <>
                  <Outcome {...attempt} />
                  {attempt.rank && <Badge tone="accent">Rank {attempt.rank}</Badge>}
                  {attempt.split === "held-out" && attempt.episode != null && (
                    <Badge>Held out from training</Badge>
                  )}
                </>
              }
              about={
                <>
                  “{sentence(attempt.instruction)}” · {attempt.task} · {plural(attempt.steps, "step")} ·{" "}
                  {sampled ? `iteration ${attempt.iteration}` : attempt.use} of{" "}
                  <Link to={back}>{attempt.run}</Link>
                </>
              }
              actions={
                sampled && (
                  <Pager
                    noun="attempt in its group"
                    at={at}
                    total={loaded.attempts.length}
                    onChange={(to) => navigate(`/trajectories/${loaded.attempts[to]?.id}`)}
                  />
                )
              }
            />
            <Loaded query={tracks}>
              {(own) => <Inspector key={id} attempt={attempt} group={loaded} tracks={own} />}
            </Loaded>
          </>
        );
      }}
    </Loaded>
  );
}

export function TrajectoryPage() {
  const { id = "" } = useParams();
  return /^\d{1,9}$/.test(id) ? <Attempt id={Number(id)} /> : <Empty title="There is no such trajectory" />;
}
