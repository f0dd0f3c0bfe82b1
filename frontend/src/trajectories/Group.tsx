import type { CSSProperties } from "react";

import type { Ranked } from "../api/types";

import { InStep } from "../player/Transport";
import { RewardSplit } from "./RewardSplit";
import { Tile } from "./Tile";

type Props = { attempts: Ranked[]; across: number; sharp: boolean; current?: number };

/** A group's attempts, the best first, playing in step. */
export function Group({ attempts, across, sharp, current }: Props) {
  return (
    <InStep attempts={attempts}>
      {(clock) => (
        <ol className="group" style={{ "--across": across } as CSSProperties}>
          {attempts.map((attempt) => (
            <li key={attempt.id} className={attempt.id === current ? "current" : undefined}>
              <Tile
                attempt={attempt}
                clock={clock}
                sharp={sharp}
                title={attempt.rank}
                first={attempt.rank === 1}
              />
              <RewardSplit attempt={attempt} among={attempts} />
            </li>
          ))}
        </ol>
      )}
    </InStep>
  );
}
