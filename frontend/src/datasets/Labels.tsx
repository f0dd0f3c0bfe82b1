import { Undo2 } from "lucide-react";
import { useId, useState } from "react";
import type { Episode } from "../api/types";
import { Field } from "../ui/fields";
import { OUTCOMES } from "./Outcomes";
import type { Change } from "./useLabels";

const NAMES = { success: "outcome", instruction: "instruction", task: "task", group: "group" } as const;
type Key = keyof typeof NAMES;

/** Undefined where they differ. */
function common<Own extends Key>(episodes: Episode[], key: Own): Episode[Own] | undefined {
  const values = new Set(episodes.map((each) => each[key]));
  return values.size === 1 ? episodes[0]?.[key] : undefined;
}

type Texted = {
  label: string;
  now?: string | null;
  offers: (string | null)[];
  onSet: (text: string) => void;
};

function TextLabel({ label, now, offers, onSet }: Texted) {
  const [text, setText] = useState(now ?? "");
  const list = useId();
  return (
    <form
      className="row end"
      onSubmit={(event) => {
        event.preventDefault();
        onSet(text.trim());
        (document.activeElement as HTMLElement | null)?.blur(); // So that the keys label again.
      }}
    >
      <div className="grow">
        <Field label={label}>
          <input
            list={list}
            maxLength={2000}
            placeholder={now === undefined ? "They differ" : "None"}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        </Field>
      </div>
      <datalist id={list}>
        {[...new Set(offers)].map((each) => each && <option key={each} value={each} />)}
      </datalist>
      <button type="submit" aria-label={`Set ${label.toLowerCase()}`} disabled={!text.trim() || text === now}>
        Set
      </button>
    </form>
  );
}

type Props = { episodes: Episode[]; nearby: Episode[]; onChange: (change: Change) => void };

export function Labels({ episodes, nearby, onChange }: Props) {
  const which = episodes.map((each) => each.episode_index).join();
  const yours = (Object.keys(NAMES) as Key[]).filter((key) =>
    episodes.some((each) => each.labelled.includes(key)),
  );
  const text = (key: Exclude<Key, "success">, label: string) => (
    <TextLabel
      key={`${key} ${which} ${common(episodes, key)}`}
      label={label}
      now={common(episodes, key)}
      offers={nearby.map((each) => each[key])}
      onSet={(to) => onChange({ [key]: to })}
    />
  );
  return (
    <>
      <fieldset className="outcomes" aria-label="Outcome">
        {OUTCOMES.map(({ success, name, key }) => (
          <button
            key={name}
            type="button"
            className={name}
            aria-keyshortcuts={key}
            aria-pressed={common(episodes, "success") === success}
            onClick={() => onChange({ success })}
          >
            {name} <kbd aria-hidden>{key.toUpperCase()}</kbd>
          </button>
        ))}
      </fieldset>
      {text("instruction", "Instruction")}
      {text("group", "Group")}
      {common(episodes, "task") === undefined && (
        <>
          <p className="muted small">
            These are of different tasks, and share a group only once they share a task.
          </p>
          {text("task", "Task")}
        </>
      )}
      {yours.length > 0 && (
        <div className="row tight wrap">
          <span className="label">Your labels</span>
          {yours.map((key) => (
            <button
              key={key}
              type="button"
              className="ghost small"
              aria-label={`Undo ${NAMES[key]}`}
              title="Go back to what was imported"
              onClick={() => onChange({ undo: [key] })}
            >
              <Undo2 /> {NAMES[key]}
            </button>
          ))}
        </div>
      )}
    </>
  );
}
