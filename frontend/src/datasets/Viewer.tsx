import { useState } from "react";
import type { Dataset, Episode } from "../api/types";
import { useSettled } from "../lib/hooks";
import { useUrl, withQuery } from "../lib/url";
import { optionsOf, Select } from "../ui/fields";
import { Notice } from "../ui/states";
import { episodeUrl } from "./hooks";

const SPEEDS = [1, 2, 4];

export function Viewer({ dataset, episode }: { dataset: Dataset; episode: Episode }) {
  const url = useUrl();
  const [broken, setBroken] = useState<string>();
  const camera = url.oneOf("camera", episode.cameras);
  const speed = SPEEDS.find((each) => each === url.number("speed")) ?? 1;
  const at = episodeUrl(dataset, episode.episode_index);
  const source = withQuery(`${at}/video`, { camera });
  // A video is made whether or not we wait for it, so none is asked for in passing.
  const settled = useSettled(source, 150) === source;
  if (!episode.cameras.length) return <Notice>This episode has no camera.</Notice>;
  return (
    <>
      <video
        key={source}
        ref={(video) => {
          if (video) video.defaultPlaybackRate = video.playbackRate = speed;
        }}
        src={settled ? source : undefined}
        poster={withQuery(`${at}/picture`, { camera })}
        aria-label={`Video of episode ${episode.episode_index}`}
        controls
        muted
        playsInline
        autoPlay={!matchMedia("(prefers-reduced-motion: reduce)").matches}
        onError={() => setBroken(source)}
      />
      {broken === source && <Notice tone="warn">This video couldn't be made or played.</Notice>}
      <div className="row">
        <div className="grow">
          <Select
            label="Camera"
            value={camera}
            options={
              episode.cameras.length > 1
                ? [["", "The main one"], ...optionsOf(episode.cameras)]
                : [["", episode.cameras[0]]]
            }
            onChange={(to) => url.set({ camera: to })}
          />
        </div>
        <Select
          label="Speed"
          value={speed}
          options={SPEEDS.map((each) => [each, `${each}×`])}
          onChange={(to) => url.set({ speed: to })}
        />
      </div>
    </>
  );
}
