import { useState } from "react";
import { usePolicies } from "../api/hooks";
import type { Schemas } from "../api/types";
import { plural } from "../lib/format";
import { PolicySelect } from "../policies/PolicySelect";
import { Check, Choice, Field, NumberInput } from "../ui/fields";
import { useDataset } from "./hooks";
import { listIn, Setting } from "./Setting";

function inWords({ names, units, delta, rate, gripper }: Schemas["ActionSpec-Output"]): string {
  const each = names.map((name, at) => `${name} (${units[at]})`).join(", ");
  return [each, delta ? "deltas" : "absolute", `${rate} a second`, gripper && `gripper: ${gripper}`]
    .filter(Boolean)
    .join("; ");
}

export function ActionColumns() {
  const { layout, action_columns, columns } = useDataset();
  const [text, setText] = useState(layout.action?.join(", ") ?? "");
  const action = listIn(text);
  return (
    <Setting
      title="Action columns"
      about="Choosing others takes back what you said the actions mean."
      change={{ action }}
    >
      {action_columns.length > 1 && (
        <fieldset className="stack tight">
          <legend className="label">These could be the action, or a part of it</legend>
          {action_columns.map((name) => (
            <Check
              key={name}
              checked={action.includes(name)}
              onChange={(on) =>
                setText((on ? [...action, name] : action.filter((each) => each !== name)).join(", "))
              }
            >
              <code>{name}</code> <span className="muted small">{plural(columns[name] ?? 0, "number")}</span>
            </Check>
          ))}
        </fieldset>
      )}
      <Field label="Joined in this order" hint="With commas between them. A part of a column is column[0:3].">
        <input value={text} onChange={(event) => setText(event.target.value)} />
      </Field>
    </Setting>
  );
}

export function ActionMeaning() {
  const { layout } = useDataset();
  const spec = layout.action_spec;
  const policies = usePolicies().data?.filter((each) => each.action_spec) ?? [];
  const [how, setHow] = useState<"policy" | "typed">("policy");
  const [chosen, setChosen] = useState<string>();
  const [edits, setEdits] = useState<{
    names?: string;
    units?: string;
    gripper?: string;
    rate?: number;
    delta?: boolean;
  }>({});
  const policy = policies.find((each) => each.id === chosen) ?? policies[0];
  const typed = {
    names: spec?.names.join(", ") ?? "",
    units: spec?.units.join(", ") ?? "",
    gripper: spec?.gripper ?? "",
    rate: spec?.rate ?? layout.fps ?? undefined,
    delta: spec?.delta ?? true,
    ...edits,
  };
  const action_spec = {
    ...typed,
    names: listIn(typed.names),
    units: listIn(typed.units),
    gripper: typed.gripper.trim() || null,
    rate: typed.rate ?? 0,
  };
  const text = (key: "names" | "units" | "gripper", label: string, hint: string) => (
    <Field label={label} hint={hint}>
      <input
        required={key !== "gripper"}
        value={typed[key]}
        onChange={(event) => setEdits({ ...edits, [key]: event.target.value })}
      />
    </Field>
  );
  return (
    <Setting
      title="What the actions mean"
      about="A policy learns only from actions that mean what its own do. Seven joint angles aren't seven pose deltas."
      change={how === "policy" ? { action_spec_of: policy?.id } : { action_spec }}
    >
      <p>{spec ? inWords(spec) : <b className="warn">Not stated yet.</b>}</p>
      <div>
        <Choice
          label="How to state it"
          value={how}
          options={[
            ["policy", "The same as a policy's"],
            ["typed", "Type it in"],
          ]}
          onChange={setHow}
        />
      </div>
      {how === "policy" ? (
        <>
          <PolicySelect label="Policy" among={policies} value={policy?.id} onChange={setChosen} />
          {policy?.action_spec && (
            <p className="muted small">
              Save only if your robot's actions are: {inWords(policy.action_spec)}.
            </p>
          )}
        </>
      ) : (
        <>
          {text("names", "Names", "One for each number, with commas between them.")}
          {text("units", "Units", "One for each number, such as m or rad.")}
          {text("gripper", "Gripper", "Its convention in words, if there is one.")}
          <Field label="Actions a second">
            <NumberInput required value={typed.rate} onChange={(rate) => setEdits({ ...edits, rate })} />
          </Field>
          <Check checked={typed.delta} onChange={(delta) => setEdits({ ...edits, delta })}>
            Motions are relative to the current pose
          </Check>
        </>
      )}
    </Setting>
  );
}
