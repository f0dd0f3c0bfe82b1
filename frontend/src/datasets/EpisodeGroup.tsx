import { UserPen } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Dataset, Episode } from "../api/types";
import { plural } from "../lib/format";
import { Check } from "../ui/fields";
import { episodeUrl } from "./hooks";
import { OUTCOMES } from "./Outcomes";
import { Picture } from "./Picture";
import type { Change } from "./useLabels";

type Shared = {
  dataset: Dataset;
  current?: number;
  ticked: number[];
  onPick: (episode: number) => void;
  onTick: (episodes: number[], on: boolean) => void;
  onLabel: (episodes: number[], change: Change) => void;
};

function Tile({ episode, dataset, current, ticked, onPick, onTick, onLabel }: Shared & { episode: Episode }) {
  const { episode_index: number, labelled } = episode;
  const tile = useRef<HTMLLIElement>(null);
  const isCurrent = number === current;
  useEffect(() => {
    if (isCurrent) tile.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const yours = `Your label: ${labelled.join(", ").replace("success", "outcome")}`;
  return (
    <li ref={tile} className={`stack tight ${isCurrent ? "current" : ""}`} aria-label={`Episode ${number}`}>
      <button
        type="button"
        className="picture"
        aria-label={`Watch episode ${number}`}
        aria-current={isCurrent}
        onClick={() => onPick(number)}
      >
        {episode.cameras.length ? <Picture source={`${episodeUrl(dataset, number)}/picture`} /> : "No camera"}
      </button>
      <div className="row tight small">
        <Check checked={ticked.includes(number)} onChange={(on) => onTick([number], on)}>
          <span className="cut">Episode {number}</span>
        </Check>
        {labelled.length > 0 && (
          <span className="row yours" role="img" aria-label={yours} title={yours}>
            <UserPen />
          </span>
        )}
      </div>
      <div className="outcomes">
        {OUTCOMES.map(({ success, name, Icon }) => (
          <button
            key={name}
            type="button"
            className={`small ${name}`}
            aria-label={name}
            title={name}
            aria-pressed={episode.success === success}
            onClick={() => onLabel([number], { success })}
          >
            <Icon />
          </button>
        ))}
      </div>
    </li>
  );
}

export function EpisodeGroup({ episodes, ...shared }: Shared & { episodes: Episode[] }) {
  const { task, group, instruction } = episodes[0] as Episode;
  const numbers = episodes.map((each) => each.episode_index);
  return (
    <section
      className="card stack"
      aria-label={`Group ${group} of ${task}`}
      style={{ flex: `${episodes.length} 1 ${26 + 136 * episodes.length}px` }}
    >
      <div>
        <Check
          checked={numbers.every((each) => shared.ticked.includes(each))}
          onChange={(on) => shared.onTick(numbers, on)}
        >
          <b className="cut">{group}</b>{" "}
          <span className="muted small number">{plural(episodes.length, "episode")}</span>
        </Check>
        <p className="muted small cut" title={instruction ?? undefined}>
          {instruction ? `“${instruction}”` : "No instruction"}
        </p>
      </div>
      <ul className="episodes">
        {episodes.map((episode) => (
          <Tile key={episode.episode_index} episode={episode} {...shared} />
        ))}
      </ul>
    </section>
  );
}
