import { Plus, X } from "lucide-react";
import type { Cost, Schemas } from "../api/types";
import { TERM_KEYS, TERMS } from "../trajectories/RewardSplit";
import { IconButton } from "../ui/fields";
import { Card } from "../ui/layout";
import { Notice } from "../ui/states";
import { applies, type Edit, type Stage, type Task, type Whole } from "./draft";
import { Condition, CostEditor, Scope } from "./entries";
import { Weight } from "./sliders";

type Props = { draft: Whole; task: Task; spreads?: Schemas["Spread"][]; edit: Edit };

const costsIn = (draft: Whole, stage: number | null) =>
  (stage === null ? draft : (draft.stages[stage] as Stage)).costs;

/** Those for the task, each with its place among all. */
const forTask = <Entry extends Parameters<typeof applies>[0]>(entries: Entry[], task: Task) =>
  [...entries.entries()].filter(([, entry]) => applies(entry, task));

function AddButton({ noun, label, onClick }: { noun: string; label?: string; onClick: () => void }) {
  return (
    <button type="button" className="ghost small" aria-label={label} onClick={onClick}>
      <Plus /> Add {noun}
    </button>
  );
}

const addLabel = (draft: Whole, stage: number | null) =>
  `Add a cost to ${stage === null ? "every stage" : draft.stages[stage]?.name}`;

function AddCost({ stage, task, draft, edit }: Props & { stage: number | null }) {
  const cost: Cost = { expression: `max(speed(${task.keypoints[0]}))`, name: null, at_most: 0.5, weight: 1 };

  return (
    <AddButton
      noun="a cost"
      label={addLabel(draft, stage)}
      onClick={() => edit((own) => costsIn(own, stage).push(cost))}
    />
  );
}

function Costs({ stage, draft, task, spreads, edit }: Props & { stage: number | null }) {
  const all = costsIn(draft, stage);
  const shown = forTask(all, task);
  const adding = document.activeElement?.ariaLabel === addLabel(draft, stage);
  if (!shown.length) return null;
  return (
    <ul className="stack">
      {shown.map(([at, cost]) => (
        <CostEditor
          key={`${at} of ${all.length}`}
          cost={cost}
          task={task}
          isNew={adding && at === all.length - 1}
          spread={spreads?.find((spread) => spread.stage === stage && spread.cost === at)}
          onChange={(change) => edit((own) => Object.assign(costsIn(own, stage)[at] ?? {}, change))}
          onRemove={() => edit((own) => costsIn(own, stage).splice(at, 1))}
        />
      ))}
    </ul>
  );
}

function Stages(props: Props) {
  const { draft, task, edit } = props;
  const stages = forTask(draft.stages, task);
  return (
    <Card
      title="Stages"
      about="An attempt that finishes more of them ranks higher. Costs order those that got equally far."
    >
      {!stages.length && (
        <Notice tone="warn">It has no stages for this task. Generate it for this task too.</Notice>
      )}
      <ol className="steps-of">
        {stages.map(([at, stage], index) => {
          const last = index === stages.length - 1;
          return (
            <li key={at} className="stack">
              <div className="row">
                <h3>{stage.name}</h3>
                <Scope entry={stage} />
                <div className="push">
                  <AddCost {...props} stage={at} />
                </div>
              </div>
              {stage.until == null ? (
                <p>Ends with success.</p>
              ) : (
                <Condition
                  label={`End of ${stage.name}`}
                  lead={last ? "Ends with success, and is nearer to it when" : "Ends when"}
                  text={stage.until}
                  task={task}
                  onChange={(until) => edit((own) => Object.assign(own.stages[at] ?? {}, { until }))}
                />
              )}
              <Costs {...props} stage={at} />
            </li>
          );
        })}
      </ol>
    </Card>
  );
}

function Limits({ draft, task, edit }: Props) {
  const limit = { never: `speed(${task.keypoints[0]}) > 2` };
  return (
    <Card
      title="Hard limits"
      about="An attempt gets no credit for what it does after breaking one."
      actions={<AddButton noun="a limit" onClick={() => edit((own) => own.limits.push(limit))} />}
    >
      {forTask(draft.limits, task).map(([at, each]) => (
        <div key={`${at} of ${draft.limits.length}`} className="cost">
          <div className="row">
            <h3>{each.name ?? "Limit"}</h3>
            <Scope entry={each} />
            <span className="push" />
            <IconButton
              label={`Remove ${each.name ?? each.never}`}
              icon={X}
              onClick={() => edit((own) => own.limits.splice(at, 1))}
            />
          </div>
          <Condition
            label={`Condition of ${each.name ?? "a limit"}`}
            lead="It is broken when"
            text={each.never}
            task={task}
            onChange={(never) => edit((own) => Object.assign(own.limits[at] ?? {}, { never }))}
          />
        </div>
      ))}
    </Card>
  );
}

export const successComesFirst = ({ weights }: Whole) => weights.success > weights.r_ext + weights.r_self;

function Weights({ draft, edit }: Props) {
  return (
    <Card
      title="Reward"
      about="An attempt's reward is the weighted sum of three terms, each relative to its group."
    >
      {TERM_KEYS.map((key) => (
        <div key={key} className="reading centred">
          <p>
            <span className="swatch" style={{ color: TERMS[key].colour }} /> <b>{TERMS[key].name}</b>{" "}
            <span className="muted">{TERMS[key].about}</span>
          </p>
          <Weight
            label={`Weight of ${TERMS[key].name}`}
            value={draft.weights[key]}
            max={key === "success" ? 5 : 1}
            onChange={(value) => edit((own) => Object.assign(own.weights, { [key]: value }))}
          />
        </div>
      ))}
      {!successComesFirst(draft) && (
        <Notice tone="bad">
          Success must outweigh the other two together, or a failure could outrank a success.
        </Notice>
      )}
    </Card>
  );
}

/** The objective, as it applies to one task. */
export function Plan(props: Props) {
  return (
    <>
      <Card
        title="Costs in every stage"
        about="Each charges an attempt for how far it is past its threshold."
        actions={<AddCost {...props} stage={null} />}
      >
        <Costs {...props} stage={null} />
      </Card>
      <Limits {...props} />
      <Stages {...props} />
      <Weights {...props} />
    </>
  );
}
