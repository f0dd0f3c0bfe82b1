import { Undo2 } from "lucide-react";
import { api, refresh } from "../api/client";
import type { Ranked, Schemas } from "../api/types";
import { fixed, outcomeOf } from "../lib/format";
import { type Clock, useReading } from "../player/clock";
import { Choice } from "../ui/fields";
import { Card } from "../ui/layout";
import { Failure } from "../ui/states";

type Stage = Schemas["StageScore"];
type Props = { attempt: Ranked; group: Schemas["Group"]; stages: Stage[]; clock: Clock };

function EndHere({ stage, clock, onEnd }: { stage: Stage; clock: Clock; onEnd: (step: number) => void }) {
  const [step, playing] = [useReading(clock, "step"), useReading(clock, "playing")];
  return (
    <button
      type="button"
      className="small"
      disabled={playing || step < stage.start || (stage.finished && step === stage.end)}
      onClick={() => onEnd(step)}
    >
      End {stage.name} at {playing ? "this step" : `step ${step}`}
    </button>
  );
}

export function Corrections({ attempt, group, stages, clock }: Props) {
  const add = api.useMutation("post", "/api/labels", { onSettled: refresh });
  const remove = api.useMutation("delete", "/api/labels/{label_id}", { onSettled: refresh });
  const trajectory = attempt.id;
  const labelOf = (stage?: string) =>
    group.labels.find(
      ({ label }) =>
        label.kind !== "pair" &&
        label.trajectory === trajectory &&
        (label.kind === "boundary" ? label.stage : undefined) === stage,
    );
  const unlabel = (label_id: string) => remove.mutate({ params: { path: { label_id } } });
  const undoButton = (stage?: string) => {
    const label = labelOf(stage);
    return (
      label && (
        <button type="button" className="ghost small" onClick={() => unlabel(label.id)}>
          <Undo2 /> Undo correction
        </button>
      )
    );
  };
  const about = group.frozen
    ? "This iteration has trained, so a correction changes its ranking and previews, but not its policy."
    : "A correction ranks the group again, and reaches training.";

  return (
    <Card title="Corrections" about={`${about} To move a stage's end, pause where it belongs.`}>
      <Failure error={add.submittedAt > remove.submittedAt ? add.error : remove.error} />
      <table>
        <thead>
          <tr>
            <th>Stage</th>
            <th>Steps</th>
            <th className="number">Cost</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {stages.map((stage, at) => {
            const reached = stages[at - 1]?.finished ?? true;
            return (
              <tr key={stage.name} className="correctable">
                <th scope="row">{stage.name}</th>
                <td className={stage.finished ? undefined : "muted"}>
                  {stage.finished
                    ? `${stage.start} to ${stage.end}`
                    : reached
                      ? "never ended"
                      : "not reached"}
                </td>
                <td className="number">{fixed(stage.cost)}</td>
                <td className="number">
                  {undoButton(stage.name)}{" "}
                  {reached && at < stages.length - 1 && (
                    <EndHere
                      stage={stage}
                      clock={clock}
                      onEnd={(end) =>
                        add.mutate({ body: { kind: "boundary", trajectory, stage: stage.name, end } })
                      }
                    />
                  )}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <div className="row">
        <b>Outcome</b>
        <span className="muted small grow">
          {attempt.measured_success === null
            ? "unknown in its recording"
            : `${attempt.episode == null ? "measured" : "recorded"} as a ${outcomeOf(attempt.measured_success)}`}
        </span>
        {undoButton()}
        <Choice
          label="Outcome"
          value={outcomeOf(attempt.success)}
          options={[
            ["success", "Success"],
            ["failure", "Failure"],
            ...(attempt.measured_success === null ? [["unknown", "Unknown"] as const] : []),
          ]}
          onChange={(outcome) => {
            const [success, label] = [outcome === "success", labelOf()];
            if (outcome !== outcomeOf(attempt.measured_success))
              add.mutate({ body: { kind: "outcome", trajectory, success } });
            else if (label) unlabel(label.id);
          }}
        />
      </div>
    </Card>
  );
}
