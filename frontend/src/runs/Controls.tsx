import { Play, Plus, Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, queries, refresh } from "../api/client";
import { isUnderWay, ofRun } from "../api/hooks";
import type { Evaluation, Run } from "../api/types";
import { duration } from "../lib/format";
import { Check, IconButton } from "../ui/fields";
import { Dialog } from "../ui/layout";
import { Failure } from "../ui/states";

export function ReviewSwitch({ run }: { run: Run }) {
  const set = api.useMutation("put", "/api/runs/{run_id}/review", { onSettled: refresh });
  return (
    <>
      <Check
        checked={set.isPending ? set.variables.body.review : run.review}
        onChange={(review) => set.mutate({ ...ofRun(run.id), body: { review } })}
      >
        Pause later iterations for review
      </Check>
      <Failure error={set.error} />
    </>
  );
}

function Delete({ id, onClose }: { id: string; onClose: () => void }) {
  const navigate = useNavigate();
  const remove = api.useMutation("delete", "/api/runs/{run_id}", {
    async onSuccess() {
      await navigate("/runs", { replace: true, flushSync: true });
      // A new trajectory may get a deleted one's id.
      queries.removeQueries({ type: "inactive" });
      await refresh();
    },
  });
  return (
    <Dialog
      title={`Delete ${id}?`}
      confirm="Delete"
      progress={remove}
      onClose={onClose}
      onConfirm={() => remove.mutate(ofRun(id))}
    >
      <p>
        Its trajectories, labels and policy versions go with it, for good. A version that is deployed, or that
        another run uses, is kept.
      </p>
    </Dialog>
  );
}

export function useControls(work: Run | Evaluation) {
  const [error, setError] = useState<unknown>();
  const [deleting, setDeleting] = useState(false);
  const [extending, setExtending] = useState(false);
  const options = { onMutate: () => setError(undefined), onError: setError, onSettled: refresh };
  const cancel = api.useMutation("post", "/api/runs/{run_id}/cancel", options);
  const resume = api.useMutation("post", "/api/runs/{run_id}/resume", options);
  const extend = api.useMutation("post", "/api/runs/{run_id}/iterations", options);
  const [busy, it] = [[cancel, resume, extend].some((each) => each.isPending), ofRun(work.id)];
  const buttons = (
    <>
      {!isUnderWay(work) && work.status !== "succeeded" && (
        <button type="button" className="primary" disabled={busy} onClick={() => resume.mutate(it)}>
          <Play /> {work.status === "paused" ? "Train on these pairs" : "Resume"}
        </button>
      )}
      {"config" in work && (isUnderWay(work) || work.status === "succeeded") && (
        <button
          type="button"
          disabled={busy}
          onClick={() => (work.status === "succeeded" ? setExtending(true) : extend.mutate(it))}
        >
          <Plus /> One more iteration
        </button>
      )}
      {(isUnderWay(work) || work.status === "paused") && (
        <button type="button" disabled={busy} onClick={() => cancel.mutate(it)}>
          <Square /> Cancel
        </button>
      )}
      {!isUnderWay(work) && <IconButton label="Delete" icon={Trash2} onClick={() => setDeleting(true)} />}
      {extending && "config" in work && (
        <Dialog
          title="Add an iteration?"
          confirm="Add it"
          onClose={() => setExtending(false)}
          onConfirm={() => {
            setExtending(false);
            extend.mutate(it);
          }}
        >
          <p>
            It takes about {duration(work.iterations.at(-1)?.seconds ?? 0)}, going by the last. Then the final{" "}
            {work.dataset ? "measurement" : "evaluation"} runs again, and replaces the result that is shown
            now.
          </p>
          <ReviewSwitch run={work} />
        </Dialog>
      )}
      {deleting && <Delete id={work.id} onClose={() => setDeleting(false)} />}
    </>
  );
  return { buttons, error };
}
