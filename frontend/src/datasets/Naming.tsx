import { Plus, X } from "lucide-react";
import { useId, useState } from "react";
import { IconButton } from "../ui/fields";
import { useDataset } from "./hooks";
import { Setting } from "./Setting";

type Props = {
  of: "keypoints" | "cameras";
  title: string;
  about: string;
  noun: string;
  sides: [name: string, value: string];
  offers: string[];
};

/** Names, each for one of the dataset's columns or cameras. */
export function Naming({ of, title, about, noun, sides, offers }: Props) {
  const saved = useDataset().layout[of] ?? {};
  const [rows, setRows] = useState(() =>
    Object.entries(saved).map(([name, value], id) => ({ id, name, value })),
  );
  const list = useId();
  const edit = (id: number, to: object) =>
    setRows(rows.map((row) => (row.id === id ? { ...row, ...to } : row)));
  // The API adds to those there are, so one that is gone is sent as null.
  const change = Object.fromEntries([
    ...Object.keys(saved).map((name) => [name, null]),
    ...rows.map(({ name, value }) => [name.trim(), value.trim()]),
  ]);
  return (
    <Setting title={title} about={about} change={{ [of]: change }}>
      {rows.map(({ id, name, value }) => (
        <div key={id} className="row">
          <input
            required
            style={{ width: "30%" }}
            aria-label={sides[0]}
            placeholder={sides[0]}
            value={name}
            onChange={(event) => edit(id, { name: event.target.value })}
          />
          <span className="muted" style={{ flex: "none" }}>
            is
          </span>
          <input
            required
            className="grow"
            list={list}
            aria-label={sides[1]}
            placeholder={sides[1]}
            value={value}
            onChange={(event) => edit(id, { value: event.target.value })}
          />
          <IconButton
            label={`Remove ${name || `this ${noun}`}`}
            icon={X}
            onClick={() => setRows(rows.filter((row) => row.id !== id))}
          />
        </div>
      ))}
      <datalist id={list}>
        {offers.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      <div>
        <button
          type="button"
          className="ghost small"
          onClick={() => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, name: "", value: "" }])}
        >
          <Plus /> Add a {noun}
        </button>
      </div>
    </Setting>
  );
}
