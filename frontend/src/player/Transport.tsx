import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useTracks } from "../api/hooks";
import { useHotkeys } from "../lib/hooks";
import { IconButton } from "../ui/fields";
import { Loaded } from "../ui/states";
import { type Clock, useClock, useReading } from "./clock";

const SPEEDS = [1, 0.5, 0.25];

export function Scrubber({ clock }: { clock: Clock }) {
  const step = useReading(clock, "step");
  return (
    <input
      type="range"
      aria-label="Step"
      max={clock.steps}
      value={step}
      onChange={(event) => clock.seek(event.target.valueAsNumber)}
    />
  );
}

export function PlayButtons({ clock }: { clock: Clock }) {
  const [playing, speed] = [useReading(clock, "playing"), useReading(clock, "speed")];
  useHotkeys({
    " ": () => clock.toggle(),
    ",": () => clock.seek(clock.step - 1),
    ".": () => clock.seek(clock.step + 1),
  });
  const slower = SPEEDS[(SPEEDS.indexOf(speed) + 1) % SPEEDS.length] ?? 1;
  return (
    <div className="row tight play">
      <IconButton
        label={playing ? "Pause" : "Play"}
        icon={playing ? Pause : Play}
        onClick={() => clock.toggle()}
      />
      <button type="button" className="ghost small" title="Speed" onClick={() => clock.setSpeed(slower)}>
        {speed}×
      </button>
    </div>
  );
}

export function StepCount({ clock }: { clock: Clock }) {
  return (
    <span className="muted small number steps">
      step {useReading(clock, "step")} / {clock.steps}
    </span>
  );
}

type Props = { attempts: { id: number; steps: number }[]; children: (clock: Clock) => ReactNode };

function Playing({ attempts, dt, children }: Props & { dt: number }) {
  const clock = useClock(Math.max(...attempts.map((each) => each.steps)), dt);
  return (
    <>
      <div className="row transport">
        <PlayButtons clock={clock} /> <Scrubber clock={clock} /> <StepCount clock={clock} />
      </div>
      {children(clock)}
    </>
  );
}

/** Gives the videos of attempts at one start a clock, and controls for it. */
export function InStep(props: Props) {
  const first = Math.min(...props.attempts.map((each) => each.id));
  return <Loaded query={useTracks(first)}>{({ dt }) => <Playing key={first} {...props} dt={dt} />}</Loaded>;
}
