import { usePolicies, useRuns } from "../api/hooks";
import type { Policy, Run } from "../api/types";

export const RECENT_RUNS = 200;

export function nameOf(policy: Policy, runs: Run[]): string {
  if (!policy.run)
    return policy.origin === "base" ? "base" : `${policy.id} (${policy.model ?? policy.origin})`;
  return `${runs.find((run) => run.id === policy.run)?.objective ?? policy.run}, iteration ${policy.iteration}`;
}

/** It learned from recordings, and nothing has measured it acting since. */
export const isUntried = (policy: Policy | undefined) => Boolean(policy?.offline && !policy.evaluation);

/** What a person would call a version. */
export function usePolicyName(): (id: string) => string {
  const [policies = [], runs = []] = [usePolicies().data, useRuns(RECENT_RUNS).data?.items];
  return (id) => {
    const policy = policies.find((each) => each.id === id);
    return policy ? nameOf(policy, runs) : id;
  };
}

/** Undefined while it is being tested, for a version from outside the loop, and once its run is deleted. */
export const decisionOn = (policy: Policy, runs: Run[]) =>
  runs.find((run) => run.id === policy.run)?.iterations.find((each) => each.candidate === policy.id);
