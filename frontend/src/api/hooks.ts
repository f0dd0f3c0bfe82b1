import { useQuery } from "@tanstack/react-query";
import { api, FIXED, http, result } from "./client";
import type { Evaluation, Policy, Run, Suite } from "./types";

const ALL = { params: { query: { limit: 1000 } } };

export const ofRun = (run_id: string) => ({ params: { path: { run_id } } });
export const ofTrajectory = (trajectory_id: number) => ({ params: { path: { trajectory_id } } });

export const isUnderWay = (work: Run | Evaluation) => work.status === "queued" || work.status === "running";

/** Others may change anything, so even what is at rest is read again. */
export const pollFor = (work: (Run | Evaluation)[] = []) => (work.some(isUnderWay) ? 1500 : 8000);

export function rankedIterations(run: Run): number {
  if (!run.progress) return run.iterations.length;
  return run.progress.iteration - (["rollout", "rank"].includes(run.progress.phase) ? 1 : 0);
}

export const useWork = (id: string) =>
  api.useQuery("get", "/api/runs/{run_id}", ofRun(id), {
    refetchInterval: ({ state }) => !!state.data && pollFor([state.data]),
  });

export const useRuns = (limit: number, offset = 0) =>
  api.useQuery(
    "get",
    "/api/runs",
    { params: { query: { limit, offset } } },
    { refetchInterval: ({ state }) => 2 * pollFor(state.data?.items) },
  );

export const useObjectives = () => api.useQuery("get", "/api/objectives", ALL);

export const useDatasets = () => api.useQuery("get", "/api/datasets", ALL);

export const useSuites = () => api.useQuery("get", "/api/suites", ALL);

export const usePolicies = () =>
  useQuery({
    queryKey: ["policies"],
    refetchInterval: 15_000,
    async queryFn() {
      const all: Policy[] = [];
      for (;;) {
        const query = { limit: 1000, offset: all.length };
        const { items, total } = await result(http.GET("/api/policies", { params: { query } }));
        if (all.push(...items) >= total || !items.length) return all;
      }
    },
  });

/** A chunk is played one action at a time, so its length doesn't matter. */
const meaning = (spec: Suite["action_spec"]) => JSON.stringify({ ...spec, chunk: 1 });

export const fits = (policy: Policy, suite: Suite) =>
  !policy.action_spec || meaning(policy.action_spec) === meaning(suite.action_spec);

export const useTracks = (id: number) =>
  api.useQuery("get", "/api/trajectories/{trajectory_id}/tracks", ofTrajectory(id), FIXED);

export const useGroup = (id: number) =>
  api.useQuery("get", "/api/trajectories/{trajectory_id}/group", ofTrajectory(id), {
    refetchInterval: ({ state }) => {
      const first = state.data?.attempts[0];
      return first?.use === "training" && first.rank === null && 2000;
    },
  });
