import { type SyntheticEvent, useState } from "react";
import type { Suite } from "../api/types";
import { useUrl } from "../lib/url";
import { Card } from "../ui/layout";
import { applies, covered, type Task, tasksOf, type Whole } from "./draft";
import { Generate, Readings } from "./Generate";
import { Plan } from "./Plan";
import { Preview } from "./Preview";
import { Scene } from "./Scene";
import type { useDraft } from "./useDraft";
import { usePreview } from "./usePreview";

type Props = ReturnType<typeof useDraft> & {
  saved: Whole;
  version: string;
  saveAs: string;
  suites: Suite[];
  suite: Suite;
};

export function Editor({ draft, edit, discard, saved, version, saveAs, suites, suite }: Props) {
  const url = useUrl();
  const [tasks, own] = [tasksOf(suite), covered(draft, suite)];
  const task = (tasks.find((each) => each.name === url.text("task")) ?? own[0] ?? tasks[0]) as Task;
  const previewing = usePreview(draft, version, suite, task);
  const [expression, setExpression] = useState<string>();
  const point = ({ target }: SyntheticEvent) =>
    setExpression((target as HTMLElement).closest<HTMLElement>("[data-expression]")?.dataset.expression);

  return (
    <div className="editor">
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only notes which expression is in use */}
      <div className="stack loose" onPointerOver={point} onFocus={point}>
        <div className="opening">
          <Card title="Prompt" about="What you want from the robot, in plain words.">
            <textarea
              aria-label="Prompt"
              value={draft.prompt}
              onChange={({ target: { value: prompt } }) =>
                edit((edited) => Object.assign(edited, { prompt }))
              }
            />
            <Generate
              from={saved.name}
              name={saveAs}
              prompt={draft.prompt}
              suites={suites}
              suite={suite}
              tasks={own.map((each) => each.name)}
              hint={
                draft.prompt === saved.prompt
                  ? undefined
                  : "A new prompt changes no ranking until you generate from it."
              }
              onWritten={discard}
            />
            {saved.stages.some((stage) => applies(stage, task)) && <Readings version={version} task={task} />}
          </Card>
          <Scene
            task={task}
            tasks={tasks.map((each) => each.name)}
            onTask={(name) => url.set({ task: name })}
            expression={expression}
          />
        </div>
        <Plan draft={draft} task={task} edit={edit} spreads={previewing.preview.data?.spreads} />
      </div>
      <div className="beside">
        <Preview {...previewing} version={version} suite={suite} />
      </div>
    </div>
  );
}
