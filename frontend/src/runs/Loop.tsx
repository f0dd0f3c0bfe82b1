import "./runs.css";
import { Dices, Dumbbell, FlaskConical, ListOrdered, Scale } from "lucide-react";
import { isUnderWay } from "../api/hooks";
import type { Run } from "../api/types";
import { Spinner } from "../ui/states";

const PHASES = [
  ["rollout", Dices, "Sample", "The policy tries each start several times."],
  ["rank", ListOrdered, "Rank", "Your objective orders those attempts into pairs."],
  ["train", Dumbbell, "Train", "A candidate learns to prefer the better of each pair."],
  ["gate", FlaskConical, "Test", "It is promoted unless it does worse on fresh starts."],
  ["evaluate", Scale, "Evaluate", "After the last round: before and after, on the same starts."],
] as const;

const ON_RECORDINGS = {
  rollout: ["Read", "The policy says how likely each recorded action is."],
  rank: ["Rank", "Your objective orders each group's episodes into pairs."],
  gate: ["Test", "It is promoted unless it does worse on held-out groups."],
  evaluate: ["Measure", "After the last round: accuracy and KL on those groups."],
} as const;

/** GRAPE's loop and, given a run, where that is in it. */
export function Phases({ run, offline = Boolean(run?.dataset) }: { run?: Run; offline?: boolean }) {
  const progress = run?.progress;
  const now = PHASES.findIndex(([phase]) => phase === progress?.phase);
  return (
    <ol className="phases">
      {PHASES.map(([phase, Icon, ...usual], at) => {
        const [title, about] = offline && phase !== "train" ? ON_RECORDINGS[phase] : usual;
        return (
          <li key={phase} aria-current={at === now ? "step" : undefined}>
            <b className="row">
              {at === now && run && isUnderWay(run) ? <Spinner /> : <Icon />} {title}
            </b>
            <p className="muted small">{about}</p>
            {progress && (
              <progress
                aria-label={title}
                max={progress.total}
                value={at < now ? progress.total : at === now ? progress.done : 0}
              />
            )}
          </li>
        );
      })}
    </ol>
  );
}
