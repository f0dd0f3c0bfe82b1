import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { http, queries, result } from "../api/client";
import type { Dataset, Episode, Schemas } from "../api/types";
import { ofDataset } from "./hooks";

type Label = Schemas["EpisodeLabel"];
export type Change = Omit<Label, "episode">;

/** Labels are sent in order, and an outcome shows before its reply comes. */
export function useLabels(dataset: Dataset) {
  const mutationKey = ["labels", dataset.dataset];
  const [unsettled, setUnsettled] = useState<Label[]>([]);
  const [error, setError] = useState<unknown>();
  const { mutate } = useMutation({
    mutationKey,
    scope: { id: dataset.dataset },
    mutationFn: (labels: Label[]) =>
      result(http.POST("/api/datasets/{dataset}/labels", { ...ofDataset(dataset), body: { labels } })),
    onError: setError,
    onSettled(_reply, _error, labels) {
      if (queries.isMutating({ mutationKey }) > 1) return; // The last reads them all back.
      const later = (all: Label[]) => all.slice(all.indexOf(labels.at(-1) as Label) + 1);
      void queries.invalidateQueries().then(() => setUnsettled(later));
    },
  });
  function label(episodes: number[], change: Change) {
    const labels = episodes.map((episode) => ({ episode, ...change }));
    if (!unsettled.length) setError(undefined);
    setUnsettled((all) => [...all, ...labels]);
    mutate(labels);
  }
  function shown(episode: Episode): Episode {
    const last = unsettled.findLast((each) => each.episode === episode.episode_index && "success" in each);
    return last ? { ...episode, success: last.success ?? null } : episode;
  }
  return { label, shown, error, saving: unsettled.length > 0 };
}
