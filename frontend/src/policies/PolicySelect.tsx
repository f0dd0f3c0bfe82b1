import { useRuns } from "../api/hooks";
import type { Policy } from "../api/types";
import { Select } from "../ui/fields";
import { isUntried, nameOf, RECENT_RUNS } from "./names";

type Props = { label: string; among: Policy[]; value: string | undefined; onChange: (id: string) => void };

export function PolicySelect({ among, ...rest }: Props) {
  const runs = useRuns(RECENT_RUNS).data?.items ?? [];
  const byRun = [...Map.groupBy(among, (policy) => policy.run).values()].flat();
  const options = byRun.map((policy) => {
    const final = runs.some((run) => run.id === policy.run && run.policy === policy.id) && "its latest";
    return [
      policy.id,
      [
        nameOf(policy, runs),
        policy.run,
        final,
        isUntried(policy) && "not evaluated on a robot",
        ...policy.aliases,
      ]
        .filter(Boolean)
        .join(" · "),
    ] as const;
  });
  return <Select {...rest} options={options} />;
}
