import type { Schemas } from "../api/types";
import { fixed } from "../lib/format";
import { InStep } from "../player/Transport";
import { RewardSplit, TERMS } from "../trajectories/RewardSplit";
import { Tile } from "../trajectories/Tile";

import { verdictOf } from "./useJudge";

const NAMES = {
  none: ["Chosen", "Rejected"],
  agree: ["Chosen, and you agree", "Rejected"],
  swap: ["Rejected by you", "Chosen by you"],
  discard: ["Discarded", "Discarded"],
};

/** The objective's choice is always on the left. */
export function PairView({ comparison }: { comparison: Schemas["Comparison"] }) {
  const { better, worse, reason } = comparison;
  const [both, names] = [[better, worse], NAMES[verdictOf(comparison) ?? "none"]];
  return (
    <>
      <p className="notice">
        <span className="swatch" style={{ color: TERMS[reason.term].colour }} />
        <span>
          <b>
            The objective chose the left, by {fixed((better.reward ?? 0) - (worse.reward ?? 0))}, on{" "}
            {TERMS[reason.term].name}.
          </b>{" "}
          {reason.english}
        </span>
      </p>
      <InStep attempts={both}>
        {(clock) => (
          <ol className="group pair">
            {both.map((attempt, side) => (
              <li key={attempt.id}>
                <Tile
                  attempt={attempt}
                  clock={clock}
                  title={names[side]}
                  first={names[side]?.startsWith("Chosen")}
                />
                <RewardSplit attempt={attempt} among={both} decisive={reason.term} />
              </li>
            ))}
          </ol>
        )}
      </InStep>
    </>
  );
}
