import { useOutletContext } from "react-router";
import { api } from "../api/client";
import type { Dataset } from "../api/types";

export const useDataset = () => useOutletContext<Dataset>();

export const ofDataset = ({ dataset }: Pick<Dataset, "dataset">) => ({ params: { path: { dataset } } });

export const useTasks = (dataset: string) =>
  api.useQuery("get", "/api/datasets/{dataset}/tasks", {
    params: { path: { dataset }, query: { limit: 1000 } },
  });

export const episodeUrl = ({ dataset }: Dataset, episode: number) =>
  `/api/datasets/${dataset}/episodes/${episode}`;

export const exportUrl = ({ dataset }: Dataset) => `/api/datasets/${dataset}/export`;
