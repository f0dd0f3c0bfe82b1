import { keypointColour } from "../ui/colours";

/** Rightwards and downwards, from 0 to 1. */
export type Spot = readonly number[];

type Props = { tracks: Record<string, Spot[]>; step?: number; trails?: boolean; only?: string[] };

const SIDES = { below: [0, 0.05], above: [0, -0.05], right: [0.12, 0], left: [-0.12, 0] } as const;

/** For each name, the first side of its mark where it covers no other name or mark. */
function sidesFor(marks: { x: number; y: number }[]): string[] {
  const taken = marks.map(({ x, y }) => ({ x, y, width: 0.09, height: 0.035 }));
  return marks.map(({ x, y }) => {
    const places = Object.entries(SIDES).map(([side, [dx, dy]]) => ({ side, x: x + dx, y: y + dy }));
    const free = places.find((own) =>
      taken.every(
        (other) => Math.abs(own.x - other.x) > other.width || Math.abs(own.y - other.y) > other.height,
      ),
    );
    if (free) taken.push({ ...free, width: 0.18, height: 0.055 });
    return free?.side ?? "below";
  });
}

/** Keypoints over a picture, with the trails that led to them. */
export function Marks({ tracks, step = 0, trails, only }: Props) {
  const names = Object.keys(tracks);
  const marks = names.map((name) => {
    const trail = tracks[name]?.slice(0, step + 1) ?? [];
    const [x = 0, y = 0] = trail.at(-1) ?? [];
    return { name, trail, x, y, colour: keypointColour(name, names) };
  });
  const sides = sidesFor(marks);
  return (
    <div className="marks" aria-hidden>
      {trails && (
        <svg className="marks" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden>
          {marks.map(({ name, trail, colour }) => (
            <polyline key={name} points={trail.join(" ")} stroke={colour} />
          ))}
        </svg>
      )}
      {marks.map(({ name, x, y, colour }, at) => (
        <div
          key={name}
          className={`mark ${sides[at]} ${only && !only.includes(name) ? "faint" : ""}`}
          style={{ left: `${100 * x}%`, top: `${100 * y}%`, background: colour }}
        >
          <span>{name}</span>
        </div>
      ))}
    </div>
  );
}
