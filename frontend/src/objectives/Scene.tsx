import { api, FIXED } from "../api/client";

import { Marks } from "../player/Marks";
import { keypointColour } from "../ui/colours";
import { optionsOf, Select } from "../ui/fields";
import { Loaded } from "../ui/states";
import { keypointsIn, type Task } from "./draft";

type Props = { task: Task; tasks: string[]; onTask: (name: string) => void; expression?: string };

/** With `expression`, its keypoints stand out. */
export function Scene({ task, tasks, onTask, expression }: Props) {
  const params = { path: { suite: task.suite }, query: { task: task.name } };
  const scene = api.useQuery("get", "/api/suites/{suite}/scene", { params }, FIXED);
  const keypoints = scene.data?.keypoints ?? [];
  const used = keypointsIn(expression ?? "");
  return (
    <section className="card stack scene" aria-label="Scene">
      <Select label="Shown for the task" value={task.name} options={optionsOf(tasks)} onChange={onTask} />
      <div className="video">
        <Loaded query={scene}>
          {({ image, instruction }) => (
            <>
              <img src={image} alt={`A start of the task: ${instruction}`} />
              <Marks
                tracks={Object.fromEntries(keypoints.flatMap(({ name, at }) => (at ? [[name, [at]]] : [])))}
                only={used.length ? used : undefined}
              />
            </>
          )}
        </Loaded>
      </div>
      <ul className={keypoints.some(({ at }) => !at) ? "legend small" : "unseen"} aria-label="Keypoints">
        {keypoints.map(({ name }) => (
          <li key={name}>
            <span className="swatch" style={{ color: keypointColour(name, task.keypoints) }} />{" "}
            <code>{name}</code>
          </li>
        ))}
      </ul>
    </section>
  );
}
