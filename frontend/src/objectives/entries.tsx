import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowLeftRight, X } from "lucide-react";
import type { Cost, Schemas } from "../api/types";
import { percent, sentence } from "../lib/format";
import { Badge } from "../ui/badges";
import { IconButton } from "../ui/fields";
import { checkOf } from "./checks";
import { scopeOf, type Task } from "./draft";
import { ExpressionField } from "./ExpressionField";
import { Threshold, Weight } from "./sliders";

const SIDES = [
  ["at_least", "At least", "at_most"],
  ["at_most", "At most", "at_least"],
] as const;

export const Scope = ({ entry }: { entry: Parameters<typeof scopeOf>[0] }) =>
  scopeOf(entry) && <Badge>{scopeOf(entry)}</Badge>;

type ConditionProps = {
  label: string;
  lead: string;
  text: string;
  task: Task;
  onChange: (text: string) => void;
};

export function Condition({ lead, ...field }: ConditionProps) {
  const checked = useQuery({
    ...checkOf(field.text, "condition", field.task),
    placeholderData: keepPreviousData,
  });
  return (
    <div className="reading" data-expression={field.text}>
      <p>{checked.data?.english && `${lead} ${checked.data.english}.`}</p>
      <div className="stack tight">
        <ExpressionField {...field} kind="condition" />
      </div>
    </div>
  );
}

type CostProps = {
  cost: Cost;
  task: Task;
  spread?: Schemas["Spread"];
  onChange: (change: Partial<Cost>) => void;
  onRemove: () => void;
  isNew: boolean;
};

export function CostEditor({ cost, task, spread, onChange, onRemove, isNew }: CostProps) {
  const { data } = useQuery({
    ...checkOf(cost.expression, "cost", task, cost),
    placeholderData: keepPreviousData,
  });
  const name = cost.name || cost.expression;
  return (
    <li className="cost" data-expression={cost.expression}>
      <div className="row">
        <input
          className="name"
          // biome-ignore lint/a11y/noAutofocus: the user has just added it
          autoFocus={isNew}
          aria-label="The cost's name"
          placeholder="Unnamed cost"
          value={cost.name ?? ""}
          onChange={(event) => onChange({ name: event.target.value || null })}
        />
        <Scope entry={cost} />
        <span className="muted small push number">
          {spread && !data?.fault && `${percent(spread.charged)} are past the threshold`}
        </span>
        <IconButton label={`Remove ${name}`} icon={X} onClick={onRemove} />
      </div>
      <div className="reading">
        <p>{data?.english && `${sentence(data.english)}.`}</p>
        <div className="stack tight">
          <ExpressionField
            label={`Expression of ${cost.name || "an unnamed cost"}`}
            text={cost.expression}
            kind="cost"
            task={task}
            onChange={(expression) => onChange({ expression })}
          />
        </div>
      </div>
      <div className="knobs">
        <div>
          {SIDES.map(([side, title, other]) => {
            const value = cost[side];
            return (
              value != null && (
                <div key={cost[other] == null ? "only" : side} className="knob">
                  {cost[other] == null ? (
                    <button
                      type="button"
                      className="ghost small"
                      title="Turn it round"
                      onClick={() => onChange({ [side]: null, [other]: value })}
                    >
                      {title} <ArrowLeftRight />
                    </button>
                  ) : (
                    <span className="label">{title}</span>
                  )}
                  <Threshold
                    label={`Threshold of ${name}, ${title.toLowerCase()}`}
                    value={value}
                    side={side}
                    unit={data?.unit ?? ""}
                    spread={spread}
                    onChange={(to) => onChange({ [side]: to })}
                  />
                </div>
              )
            );
          })}
        </div>
        <div className="knob">
          <span className="label">Weight</span>
          <Weight
            label={`Weight of ${name}`}
            value={cost.weight ?? 1}
            onChange={(weight) => onChange({ weight })}
          />
        </div>
      </div>
    </li>
  );
}
