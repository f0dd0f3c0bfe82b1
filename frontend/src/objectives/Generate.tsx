import { useMutation, useMutationState } from "@tanstack/react-query";
import { Sparkles } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, http, refresh, result } from "../api/client";
import { fits, usePolicies } from "../api/hooks";
import type { Schemas, Suite } from "../api/types";
import { sentence } from "../lib/format";
import { objectivePath, withQuery } from "../lib/url";
import { PolicySelect } from "../policies/PolicySelect";
import { Badge } from "../ui/badges";
import { Checks, optionsOf, Select } from "../ui/fields";
import { Dialog } from "../ui/layout";
import { Failure, Notice, Spinner } from "../ui/states";
import type { Task } from "./draft";
import { NameField } from "./NameField";
import { forgetDraft } from "./useDraft";

type Asked = { from: string; body: Schemas["Sentence"] };

// It can take minutes, so it is kept outside any one page.
const useWritings = () =>
  useMutationState({
    filters: { mutationKey: ["write"] },
    select: ({ state }) => ({ ...(state.variables as Asked), status: state.status, error: state.error }),
  });

export function Writing() {
  const writing = useWritings().find((each) => each.status === "pending");
  return (
    writing && (
      <Badge tone="accent">
        <Spinner /> Generating {writing.body.name}
      </Badge>
    )
  );
}

type Props = {
  /** The objective that is being edited, if any. */
  from?: string;
  name: string;
  prompt: string;
  suites: Suite[];
  suite: Suite;
  tasks?: string[];
  hint?: string;
  onWritten?: () => void;
};

function Options(props: Props & { onClose: () => void; onConfirm: (body: Schemas["Sentence"]) => void }) {
  const [name, setName] = useState(props.name);
  const [suite, setSuite] = useState(props.suite);
  const [tasks, setTasks] = useState(props.tasks?.length ? props.tasks : Object.keys(suite.keypoints));
  const [chosen, setChosen] = useState<string>();
  const fitting = usePolicies().data?.filter((each) => fits(each, suite)) ?? [];
  const policy = (fitting.find((each) => each.id === chosen) ?? fitting[0])?.id;
  function changeSuite(to: string) {
    const next = props.suites.find((each) => each.name === to) ?? suite;
    setSuite(next);
    setTasks(Object.keys(next.keypoints));
  }
  return (
    <Dialog
      title="Generate stages and costs"
      confirm="Generate"
      onClose={props.onClose}
      onConfirm={() => props.onConfirm({ name, prompt: props.prompt, suite: suite.name, tasks, policy })}
    >
      <p className="muted">
        The language model writes them afresh from the prompt
        {props.from && ", in place of those on this page"}. Thresholds that the prompt doesn't give come from
        the policy's own attempts.
      </p>
      <NameField name={name} onChange={setName} />
      <div className="columns">
        <PolicySelect label="Policy to be aligned" among={fitting} value={policy} onChange={setChosen} />
        <Select
          label="Suite"
          value={suite.name}
          options={optionsOf(props.suites.map((each) => each.name))}
          onChange={changeSuite}
        />
      </div>
      <Checks label="Tasks" all={Object.keys(suite.keypoints)} chosen={tasks} onChange={setTasks} />
    </Dialog>
  );
}

export function Generate(props: Props) {
  const { from = "", prompt, hint, onWritten } = props;
  const [asking, setAsking] = useState(false);
  const navigate = useNavigate();
  const latest = useWritings().findLast((each) => each.from === from);
  const write = useMutation({
    mutationKey: ["write"],
    gcTime: 3_600_000,
    mutationFn: ({ body }: Asked) => result(http.POST("/api/objectives/write", { body })),
    onSuccess: ({ name = "" }) => {
      forgetDraft(name);
      return refresh();
    },
  });
  function confirm(body: Schemas["Sentence"]) {
    setAsking(false);
    const onSuccess = ({ name = "" }) => {
      onWritten?.();
      void navigate(withQuery(objectivePath(name), { suite: body.suite }));
    };
    write.mutate({ from, body }, { onSuccess });
  }
  const pending = latest?.status === "pending";
  return (
    <>
      <div className="row">
        <p className="muted small grow" role="status">
          {pending
            ? "The model is writing it. On a CPU this takes minutes, and its first use downloads the model. You can leave this page."
            : hint}
        </p>
        <button
          type="button"
          className={from ? undefined : "primary"}
          disabled={pending || !prompt.trim()}
          onClick={() => setAsking(true)}
        >
          {pending ? <Spinner /> : <Sparkles />} Generate
        </button>
      </div>
      {latest?.body.prompt === prompt && <Failure error={latest.error} />}
      {asking && (
        <Options
          {...props}
          name={latest?.error ? latest.body.name : props.name}
          onClose={() => setAsking(false)}
          onConfirm={confirm}
        />
      )}
    </>
  );
}

/** How the model read each clause, if it wrote this version. */
export function Readings({ version, task }: { version: string; task: Task }) {
  const params = { path: { objective: version }, query: { suite: task.suite, task: [task.name] } };
  const readings = api.useQuery("get", "/api/objectives/{objective}/plans", { params }).data?.plans[task.name]
    ?.written?.readings;
  if (!readings) return null;
  const warnings = new Set(readings.map(({ clause, warning }) => warning && `“${clause}”: ${warning}`));
  return (
    <>
      <details open>
        <summary className="small">How the model read it. It can be wrong, so check.</summary>
        <ul className="stack tight small">
          {[...new Set(readings.map(({ clause, english }) => `“${clause}” → ${sentence(english)}`))].map(
            (line) => (
              <li key={line}>{line}</li>
            ),
          )}
        </ul>
      </details>
      {[...warnings].map(
        (warning) =>
          warning && (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ),
      )}
    </>
  );
}
