import type { PointerEvent, ReactNode } from "react";
import type { Schemas } from "../api/types";
import { amount, fixed, sentence } from "../lib/format";
import { type Clock, useReading } from "../player/clock";

const across = (clock: Clock, step: number) => `${(100 * step) / clock.steps}%`;

export function Playhead({ clock }: { clock: Clock }) {
  return <div className="playhead" style={{ left: across(clock, useReading(clock, "step")) }} />;
}

type LaneProps = { clock: Clock; title: string; about?: string; reading?: ReactNode; children: ReactNode };

/** A drag along it moves the clock. The scrubber does the same from the keyboard. */
function Lane({ clock, title, about, reading, children }: LaneProps) {
  function scrub(event: PointerEvent<HTMLElement>) {
    if (event.buttons !== 1 || (event.target as Element).closest("button")) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    event.currentTarget.setPointerCapture(event.pointerId);
    clock.seek(((event.clientX - left) / width) * clock.steps);
  }
  return (
    <div className="lane">
      <div title={about}>
        <h3 className="cut">{title}</h3>
        <p className="muted small">{reading}</p>
      </div>
      <div className="track" onPointerDown={scrub} onPointerMove={scrub}>
        {children}
      </div>
    </div>
  );
}

export function StagesLane({ clock, stages }: { clock: Clock; stages: Schemas["StageScore"][] }) {
  const step = useReading(clock, "step");
  const reached = stages.filter((_, at) => stages[at - 1]?.finished ?? true);
  const now = reached.find((stage) => step <= stage.end) ?? reached.at(-1);
  return (
    <Lane clock={clock} title="Stage" reading={`${now?.name}${now?.finished ? "" : ", never ended"}`}>
      <div className="stages">
        {reached.map((stage) => (
          <div
            key={stage.name}
            className={`${stage === now ? "now" : ""} ${stage.finished ? "" : "unfinished"}`}
            style={{ left: across(clock, stage.start), width: across(clock, stage.end - stage.start) }}
            title={`${stage.name}: steps ${stage.start} to ${stage.end}`}
          >
            <span className="cut">{stage.name}</span>
          </div>
        ))}
      </div>
    </Lane>
  );
}

function Violation(props: { clock: Clock; step: number; top: string; label: string }) {
  const { clock, step, top, label } = props;
  return (
    <button
      type="button"
      className="violation"
      style={{ left: across(clock, step), top }}
      aria-label={label}
      title={label}
      onClick={() => clock.seek(step)}
    />
  );
}

export function LimitLane({ clock, limit }: { clock: Clock; limit: Schemas["HardLimit"] }) {
  const steps = new Set(limit.broken);
  return (
    <Lane
      clock={clock}
      title="Hard limit"
      about={`Broken when ${limit.english}`}
      reading={steps.size ? <b className="bad">broken</b> : "kept"}
    >
      <div className="limit">
        <span className="muted small cut">Broken when {limit.english}</span>
        {limit.broken.map((step) => (
          <i key={step} style={{ left: across(clock, step - 1), width: across(clock, 1) }} />
        ))}
        {limit.broken
          .filter((step) => !steps.has(step - 1))
          .map((step) => (
            <Violation
              key={step}
              clock={clock}
              step={step}
              top="75%"
              label={`At step ${step}, ${limit.english}`}
            />
          ))}
      </div>
    </Lane>
  );
}

type Line = { steps: number[]; values: (number | null)[] };

/** From a value to its distance from the top, as a share of the height. */
function scaleOf(values: (number | null)[]) {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  const [low, high] = [sorted[0] ?? 0, sorted.at(-1) ?? 0];
  return (value: number) => (high > low ? 0.88 - (0.76 * (value - low)) / (high - low) : 0.5);
}

function pathOf({ steps, values }: Line, y: (value: number) => number): string {
  const points = values.map((value, at) =>
    value === null ? "" : `${(values[at - 1] ?? null) === null ? "M" : "L"}${steps[at]} ${y(value)}h0`,
  );
  return points.join("");
}

function Plot({ clock, children }: { clock: Clock; children: ReactNode }) {
  return (
    <svg className="plot" viewBox={`0 0 ${clock.steps} 1`} preserveAspectRatio="none" aria-hidden>
      {children}
    </svg>
  );
}

function Reading({
  clock,
  lines,
  show,
}: {
  clock: Clock;
  lines: Line[];
  show: (value?: number | null) => string;
}) {
  const step = useReading(clock, "step");
  const line = lines.find(({ steps }) => (steps[0] ?? 0) <= step && step <= (steps.at(-1) ?? 0));
  return show(line?.values[line.steps.findLastIndex((each) => each <= step)]);
}

export function CostLane({ clock, curve }: { clock: Clock; curve: Schemas["Curve"] }) {
  const { segments, at_least, at_most, unit } = curve;
  const y = scaleOf([at_least, at_most, ...segments.flatMap((segment) => segment.values)]);
  const bounds = [["at most", at_most, 0] as const, ["at least", at_least, 1] as const].flatMap(
    ([side, value, edge]) =>
      value === null ? [] : [{ text: `${side} ${amount(value, unit)}`, at: y(value), edge }],
  );
  // A value at each step goes on from stage to stage, while a running one starts again.
  const lines: Line[] = segments.map(({ steps, values }, at) => {
    const [last, value = null] = [segments[at - 1]?.steps.at(-1), segments[at - 1]?.values.at(-1)];
    const joins = !curve.running && last === (steps[0] ?? 0) - 1;
    return joins ? { steps: [last, ...steps], values: [value, ...values] } : { steps, values };
  });
  const reading = (
    <>
      <Reading clock={clock} lines={segments} show={(value) => amount(value, unit)} />
      <br />
      {bounds.map((bound) => bound.text).join(", ")}
    </>
  );
  return (
    <Lane clock={clock} title={sentence(curve.name)} about={sentence(curve.english)} reading={reading}>
      <Plot clock={clock}>
        {segments.flatMap(({ stage, steps }, index) =>
          bounds.map(({ at, edge }) => {
            const from = Math.max(
              (steps[0] ?? 0) - (curve.running ? 0 : 1),
              segments[index - 1]?.steps.at(-1) ?? 0,
            );
            const to = steps.at(-1) ?? 0;
            return (
              <g key={`${stage} ${edge}`}>
                <rect
                  className="wrong"
                  x={from}
                  width={to - from}
                  y={Math.min(at, edge)}
                  height={Math.abs(at - edge)}
                />
                <path className="threshold" d={`M${from} ${at}H${to}`} />
              </g>
            );
          }),
        )}
        <path className="curve" d={lines.map((line) => pathOf(line, y)).join("")} stroke="var(--r-ext)" />
      </Plot>
      {!segments.length && <span className="unreached muted small">Its stage wasn't reached.</span>}
      {segments.map(
        ({ stage, steps, values, value, violation }) =>
          violation !== null && (
            <Violation
              key={stage}
              clock={clock}
              step={violation}
              top={`${100 * y(values[steps.indexOf(violation)] ?? at_most ?? at_least ?? 0)}%`}
              label={`At step ${violation}: ${curve.name}, which came to ${amount(value, unit)} in “${stage}”`}
            />
          ),
      )}
    </Lane>
  );
}

export function LogProbLane({ clock, logProbs }: { clock: Clock; logProbs: number[] }) {
  const line = { steps: logProbs.map((_, at) => at + 1), values: logProbs };
  return (
    <Lane
      clock={clock}
      title="Log-probability"
      about="Of the action that led to each step. A dip is where the policy was unsure."
      reading={<Reading clock={clock} lines={[line]} show={(value) => fixed(value)} />}
    >
      <Plot clock={clock}>
        <path className="curve" d={pathOf(line, scaleOf(logProbs))} stroke="var(--r-self)" />
      </Plot>
    </Lane>
  );
}
