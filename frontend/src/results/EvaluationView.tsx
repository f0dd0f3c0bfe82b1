import type { Evaluation } from "../api/types";
import { moment } from "../lib/format";
import { useControls } from "../runs/Controls";
import { Trouble } from "../runs/Trouble";
import { Status } from "../ui/badges";
import { Failure } from "../ui/states";
import { Result } from "./Result";

export function EvaluationView({ evaluation }: { evaluation: Evaluation }) {
  const { id, status, progress, metrics, against_metrics, tasks, split, created_at } = evaluation;
  const { buttons, error } = useControls(evaluation);
  return (
    <>
      <div className="row">
        <Status status={status} />
        <p className="muted grow">
          <code>{id}</code> · {moment(created_at)} · {split} · {tasks.join(", ")}
        </p>
        {buttons}
      </div>
      <Failure error={error} />
      <Trouble work={evaluation} />
      {progress && <progress aria-label={progress.title} value={progress.done} max={progress.total} />}
      {metrics && <Result {...evaluation} before={against_metrics} after={metrics} names={["A", "B"]} />}
    </>
  );
}
