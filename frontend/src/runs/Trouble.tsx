import type { Evaluation, Run } from "../api/types";
import { Notice } from "../ui/states";

/** Why it failed, or why a job is being tried again. */
export function Trouble({ work }: { work: Run | Evaluation }) {
  if (work.status === "failed") {
    return (
      <Notice tone="bad">
        <b>It failed{work.progress && ` at “${work.progress.title}”`}.</b> {work.error}
        {"\n"}Once the cause is fixed, Resume goes on from the last finished job.
      </Notice>
    );
  }
  return (
    work.progress?.retrying && (
      <Notice tone="warn">
        <b>A job is being tried again.</b> {work.progress.retrying}
      </Notice>
    )
  );
}
