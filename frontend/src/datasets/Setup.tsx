import { Fragment, useState } from "react";
import { plural } from "../lib/format";
import { Field, NumberInput, Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { ActionColumns, ActionMeaning } from "./Actions";
import { useDataset } from "./hooks";
import { Naming } from "./Naming";
import { listIn, Setting } from "./Setting";

type Edits = { fps?: number | null; proprio?: string; opening?: string; upright?: boolean | null };

function Recording() {
  const { layout } = useDataset();
  const [edits, setEdits] = useState<Edits>({});
  const { fps, upright, proprio, opening } = {
    ...layout,
    proprio: layout.proprio?.join(", ") ?? "",
    opening: layout.opening ?? "",
    ...edits,
  };
  const edit = (more: Edits) => setEdits({ ...edits, ...more });
  return (
    <Setting
      title="Rate and state"
      about="Speeds and durations need the rate, and some policies the robot's state."
      change={{ fps, upright, proprio: listIn(proprio), opening: opening.trim() || null }}
    >
      <div className="columns">
        <Field label="Frames a second">
          <NumberInput
            placeholder="Unknown"
            value={fps ?? undefined}
            onChange={(to) => edit({ fps: to ?? null })}
          />
        </Field>
        <Select
          label="Images, for LIBERO's policies"
          value={upright == null ? "" : upright ? "upright" : "turned"}
          options={[
            ["", "Not stated"],
            ["upright", "Upright"],
            ["turned", "Upside down"],
          ]}
          onChange={(to) => edit({ upright: to ? to === "upright" : null })}
        />
      </div>
      <Field label="Proprioception" hint="Columns, with commas between them.">
        <input value={proprio} onChange={(event) => edit({ proprio: event.target.value })} />
      </Field>
      <Field label="Gripper's opening" hint="One number, from 0 (closed) to 1, such as column[6:7].">
        <input value={opening} onChange={(event) => edit({ opening: event.target.value })} />
      </Field>
    </Setting>
  );
}

export function Setup() {
  const { columns, cameras, layout } = useDataset();
  const poses = Object.entries(columns).filter(([, width]) => width >= 3);
  const contents = [
    ...Object.entries(cameras).map(([name, [height, width]]) => [name, `camera, ${width}×${height}`]),
    ...Object.entries(columns).map(([name, width]) => [name, plural(width, "number")]),
  ];
  return (
    <div className="halves">
      <div className="stack loose">
        {Object.keys(columns).length > 0 && <ActionColumns />}
        {Boolean(layout.action?.length) && <ActionMeaning />}
        <Recording />
      </div>
      <div className="stack loose">
        {poses.length > 0 && (
          <Naming
            of="keypoints"
            title="Keypoints"
            about="Recorded poses, by the names that objectives use. Each is x, y and z in metres, and may go on with a w-x-y-z quaternion."
            noun="keypoint"
            sides={["Keypoint", "Column"]}
            offers={poses.map(([name, width]) => (width === 3 ? name : `${name}[0:3]`))}
          />
        )}
        {Object.keys(cameras).length > 0 && (
          <Naming
            of="cameras"
            title="Cameras"
            about="Which is each of a policy's, where their names differ."
            noun="camera"
            sides={["Policy's camera", "Dataset's camera"]}
            offers={Object.keys(cameras)}
          />
        )}
        <Card title="What was recorded">
          <dl className="facts contents">
            {contents.map(([name, size]) => (
              <Fragment key={`${name} ${size}`}>
                <dt>
                  <code>{name}</code>
                </dt>
                <dd className="number">{size}</dd>
              </Fragment>
            ))}
          </dl>
        </Card>
      </div>
    </div>
  );
}
