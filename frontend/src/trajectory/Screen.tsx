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

/** Through a gap in a recording, a keypoint stays where it was last known. */
function withoutGaps(track: (number | null)[][]): Spot[] {
  const known = (point: (number | null)[]): point is number[] => !point.includes(null);
  let last = track.find(known);
  return track.flatMap((point) => {
    if (known(point)) last = point;
    return last ? [last] : [];
  });
}

function fromAbove(tracks: Tracks): Record<string, Spot[]> {
  const keypoints = Object.entries(tracks.keypoints)
    .map(([name, track]) => [name, withoutGaps(track)] as const)
    .filter(([, track]) => track.length);
  const points = keypoints.flatMap(([, track]) => track);
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis] ?? 0).sort((a, b) => a - b);
    const [low, high] = [values[0] ?? 0, values.at(-1) ?? 0];
    return [(low + high) / 2, high - low];
  }) as [[number, number], [number, number]];
  const side = 1.3 * Math.max(width, height) || 1;
  const placed = ([a = 0, b = 0]: Spot) => [0.5 + (a - x) / side, 0.5 - (b - y) / side];
  return Object.fromEntries(keypoints.map(([name, track]) => [name, track.map(placed)]));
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
        {attempt.use === "training" && attempt.episode == null && (
          <div className="push">
            <Check checked={raw} onChange={(on) => url.set({ view: on ? "policy" : null })}>
              Policy's view
            </Check>
          </div>
        )}
      </div>
      {marked && spots === null && Object.keys(tracks.keypoints).length > 0 && (
        <Plan tracks={fromAbove(tracks)} clock={clock} />
      )}
      <Failure error={overlay.error} />
    </section>
  );
}
