import { useQuery } from "@tanstack/react-query";
import pLimit from "p-limit";
import { FIXED, http, result } from "../api/client";
import type { Trajectory } from "../api/types";

// The API has two processes for videos, and a slow redrawing must not take both.
const [quick, slow] = [pLimit(2), pLimit(1)];

function useBlob(trajectory_id: number, sharp: boolean, enabled: boolean) {
  return useQuery({
    ...FIXED,
    queryKey: ["video", trajectory_id, sharp],
    enabled,
    gcTime: 60_000,
    queryFn: ({ signal }) =>
      (sharp ? slow : quick)(() => {
        signal.throwIfAborted(); // Once asked for, it is made whether or not we wait.
        const params = { path: { trajectory_id }, query: { sharp } };
        return result(http.GET("/api/trajectories/{trajectory_id}/video", { params, parseAs: "blob" }));
      }),
  });
}

/** What the policy saw comes at once. A sharp redrawing replaces it, if it is wanted. */
export function useFilm(
  { id, use = "training", episode }: Pick<Trajectory, "id"> & Partial<Trajectory>,
  sharp: boolean | "if made",
) {
  const first = useBlob(id, false, true);
  const redrawable = use === "training" && episode == null; // A recording has no simulator.
  const second = useBlob(id, true, sharp === true && redrawable && first.isSuccess);
  return { ...first, data: (sharp && second.data) || first.data };
}
