import { useState } from "react";
import type { Schemas } from "../api/types";
import { rounded } from "../lib/format";
import { NumberInput } from "../ui/fields";

type Props = { label: string; value: number; onChange: (value: number) => void };

/** Ends and a step that are round numbers, and that take in all of `values`. */
export function rangeOver(values: number[]) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const step = 10 ** Math.floor(Math.log10((high - low || 1) / 40));
  const at = (steps: number) => rounded(steps * step, 12);
  return {
    min: at(Math.floor(low / step)),
    max: at(Math.max(Math.ceil(high / step), Math.floor(low / step) + 40)),
    step,
  };
}

type ThresholdProps = Props & { side: "at_least" | "at_most"; unit: string; spread?: Schemas["Spread"] };

/** Over a histogram of what the attempts measured, with those that it charges in red. */
export function Threshold({ label, value, side, unit, spread, onChange }: ThresholdProps) {
  const [anchor, setAnchor] = useState(value); // Not the value itself, or the scale would move under a drag.
  const range = rangeOver([
    0.75 * anchor,
    1.25 * anchor,
    value,
    ...(spread ? [spread.low, spread.high] : [0, 2 * anchor || 1]),
  ]);
  const width = spread ? (spread.high - spread.low) / spread.counts.length : 0;
  const tallest = Math.max(...(spread?.counts ?? []));
  const bars = spread?.counts.map((count, at) => ({
    x: spread.low + at * width,
    height: Math.sqrt(count / tallest),
  }));
  const along = (at: number) => (at - range.min) / (range.max - range.min);
  const charged =
    side === "at_most" ? `inset(0 0 0 ${100 * along(value)}%)` : `inset(0 ${100 - 100 * along(value)}% 0 0)`;
  return (
    <div className="slider">
      <div className="histogram">
        {[undefined, charged].map((clipPath) => (
          <svg
            key={clipPath ? "charged" : "all"}
            className={clipPath && "charged"}
            style={{ clipPath }}
            viewBox="0 0 1 1"
            preserveAspectRatio="none"
            aria-hidden
          >
            {bars?.map(({ x, height }) => (
              <rect
                key={x}
                x={along(x)}
                y={1 - height}
                width={0.85 * along(range.min + width)}
                height={height}
              />
            ))}
          </svg>
        ))}
        <input
          type="range"
          aria-label={label}
          {...range}
          value={value}
          onChange={(event) => onChange(event.target.valueAsNumber)}
        />
      </div>
      <NumberInput
        aria-label={`${label}, as a number`}
        value={value}
        onChange={(typed) => {
          if (typed === undefined) return;
          setAnchor(typed);
          onChange(typed);
        }}
      />
      <span className="muted small unit">{unit}</span>
    </div>
  );
}

/** From 0.01 to 100 on a logarithmic scale, or from 0 to `max` on a plain one. */
export function Weight({ label, value, max, onChange }: Props & { max?: number }) {
  const scale = max
    ? { min: 0, max, step: 0.01, value }
    : { min: -2, max: 2, step: 0.05, value: Math.log10(value) };
  return (
    <div className="slider">
      <input
        type="range"
        aria-label={label}
        aria-valuetext={String(value)}
        {...scale}
        onChange={({ target }) =>
          onChange(max ? target.valueAsNumber : rounded(10 ** target.valueAsNumber, 2))
        }
      />
      <NumberInput
        aria-label={`${label}, as a number`}
        min={max ? 0 : 1e-9}
        value={value}
        onChange={(typed) => typed !== undefined && (max ? typed >= 0 : typed > 0) && onChange(typed)}
      />
    </div>
  );
}
