import "./datasets.css";
import { Checks } from "../ui/fields";
import { useTasks } from "./hooks";

type Props = { dataset: string; chosen?: string[]; onChange: (tasks?: string[]) => void };

/** With none named, a run takes all that it can train on. */
export function TaskChoice({ dataset, chosen, onChange }: Props) {
  const all = useTasks(dataset).data?.items.map((each) => each.task) ?? [];
  if (all.length < 2) return null;
  return (
    <div className="tasks">
      <Checks
        label="Tasks"
        all={all}
        chosen={chosen ?? all}
        onChange={(to) => onChange(to.length < all.length ? to : undefined)}
      />
    </div>
  );
}
