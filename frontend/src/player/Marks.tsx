import { keypointColour } from "../ui/colours";

/** Rightwards and downwards, from 0 to 1. */
export type Spot = readonly number[];

type Props = { tracks: Record<string, Spot[]>; step?: number; trails?: boolean; only?: string[] };

/** Keypoints over a picture, with the trails that led to them. */
export function Marks({ tracks, step = 0, trails, only }: Props) {
  const names = Object.keys(tracks);
  const marks = names.map((name) => {
    const trail = tracks[name]?.slice(0, step + 1) ?? [];
    const [x = 0, y = 0] = trail.at(-1) ?? [];
    return { name, trail, x, y, colour: keypointColour(name, names) };
  });
  // A name goes above its mark if there is another just below.
  const crowded = (x: number, y: number) =>
    y > 0.9 || marks.some((other) => Math.abs(other.x - x) < 0.2 && other.y > y && other.y - y < 0.12);
  return (
    <div className="marks" aria-hidden>
      {trails && (
        <svg className="marks" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
          {marks.map(({ name, trail, colour }) => (
            <polyline key={name} points={trail.join(" ")} stroke={colour} />
          ))}
        </svg>
      )}
      {marks.map(({ name, x, y, colour }) => (
        <div
          key={name}
          className={`mark ${crowded(x, y) ? "above" : ""} ${only && !only.includes(name) ? "faint" : ""}`}
          style={{ left: `${100 * x}%`, top: `${100 * y}%`, background: colour }}
        >
          <span>{name}</span>
        </div>
      ))}
    </div>
  );
}
