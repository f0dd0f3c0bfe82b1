import { api, FIXED } from "../api/client";
import { ofTrajectory } from "../api/hooks";
import type { Schemas, Trajectory } from "../api/types";
import { useUrl } from "../lib/url";
import { type Clock, useReading } from "../player/clock";
import { Marks, type Spot } from "../player/Marks";
import { Video } from "../player/Video";
import { Check } from "../ui/fields";
import { Failure } from "../ui/states";

type Tracks = Schemas["Tracks"];

function fromAbove({ keypoints }: Tracks): Record<string, Spot[]> {
  const points = Object.values(keypoints).flat();
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis] ?? 0).sort((a, b) => a - b);
    const [low, high] = [values[0] ?? 0, values.at(-1) ?? 0];
    return [(low + high) / 2, high - low];
  }) as [[number, number], [number, number]];
  const side = 1.3 * Math.max(width, height) || 1;
  const placed = ([a = 0, b = 0]: number[]) => [0.5 + (a - x) / side, 0.5 - (b - y) / side];
  return Object.fromEntries(Object.entries(keypoints).map(([name, track]) => [name, track.map(placed)]));
}

function Plan({ tracks, clock }: { tracks: Record<string, Spot[]>; clock: Clock }) {
  return (
    <figure className="stack tight">
      <div className="video plan">
        <Marks tracks={tracks} step={useReading(clock, "step")} trails />
      </div>
      <figcaption className="muted small">Seen from above, since this camera has no calibration.</figcaption>
    </figure>
  );
}

export function Screen({ attempt, clock, tracks }: { attempt: Trajectory; clock: Clock; tracks: Tracks }) {
  const url = useUrl();
  const overlay = api.useQuery(
    "get",
    "/api/trajectories/{trajectory_id}/overlay",
    ofTrajectory(attempt.id),
    FIXED,
  );
  const spots = overlay.data?.keypoints;
  const [marked, raw] = [url.text("keypoints") !== "off", url.text("view") === "policy"];
  return (
    <section className="card stack" aria-label="Video">
      <Video
        attempt={attempt}
        clock={clock}
        sharp={!raw}
        overlay={(step) => marked && spots && <Marks tracks={spots} step={step} trails />}
      />
      <div className="row wrap">
        <Check checked={marked} onChange={(on) => url.set({ keypoints: on ? null : "off" })}>
          Keypoints and trails
        </Check>
        {attempt.use === "training" && (
          <div className="push">
            <Check checked={raw} onChange={(on) => url.set({ view: on ? "policy" : null })}>
              Policy's view
            </Check>
          </div>
        )}
      </div>
      {marked && spots === null && <Plan tracks={fromAbove(tracks)} clock={clock} />}
      <Failure error={overlay.error} />
    </section>
  );
}
