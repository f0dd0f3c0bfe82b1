import { keepPreviousData } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type FormEvent, useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, messageOf, refresh } from "../api/client";
import { fits, useDatasets, useObjectives, usePolicies, useSuites } from "../api/hooks";
import type { Policy, Schemas, Suite } from "../api/types";
import { TaskChoice } from "../datasets/TaskChoice";
import { useSettled } from "../lib/hooks";
import { datasetPath, useUrl } from "../lib/url";
import { PolicySelect } from "../policies/PolicySelect";
import { Check, Checks, Field, NumberInput, optionsOf, Select } from "../ui/fields";
import { Card, PageHeading } from "../ui/layout";
import { Loaded, Notice, Spinner, together } from "../ui/states";
import { Estimate } from "./Estimate";
import { Phases } from "./Loop";

const SIZES = [
  ["iterations", "Iterations", "Rounds of the loop."],
  ["groups", "Starts", "For each task, in each iteration."],
  ["group_size", "Attempts", "At each start, to be compared."],
  ["episodes", "Final starts", "For before and after."],
] as const;
const TRAINING = [
  ["learning_rate", "Learning rate", undefined],
  ["beta", "β", "Higher stays nearer the parent."],
  ["anchor", "Anchor", "Imitates the best successes."],
  ["clip", "Clip", "How far one decision may move."],
  ["max_kl", "KL limit", "Stops training early."],
  ["max_batches", "Batches", "At most."],
] as const;

const METHODS = ["tpo", "rloo", "bc", "step-dpo", "paper"] as const;

const DATASET = "Dataset: ";

const LABELS = new Map<string, string>([...SIZES, ...TRAINING].map(([key, label]) => [key, label]));

/** The API names a setting by its key, and this page by its label. */
const inOurWords = (message: string) =>
  message.replace(/(?:training\.)?(\w+): Input/g, (all, key) =>
    LABELS.has(key) ? `“${LABELS.get(key)}”` : all,
  );

function Form({ suites, policies }: { suites: Suite[]; policies: Policy[] }) {
  const [url, navigate, objectives] = [useUrl(), useNavigate(), useObjectives().data?.items ?? []];
  const suite = suites.find((each) => each.name === url.text("suite")) ?? (suites[0] as Suite);
  const [datasets, dataset] = [useDatasets().data?.items ?? [], url.text("dataset")];
  // The estimate says how a policy differs from a dataset, which is more use than leaving it out.
  const fitting = policies.filter((policy) => dataset || fits(policy, suite));
  // On a dataset, the other sizes would cap the data.
  const sizes = dataset ? SIZES.slice(0, 1) : SIZES;
  const numbers = (keys: readonly (readonly [string, ...unknown[]])[]) =>
    Object.fromEntries(keys.map(([key]) => [key, url.number(key)]));
  const body = {
    objective: url.text("objective") ?? "completion",
    ...(dataset ? { dataset } : { suite: suite.name }),
    policy: url.text("policy") ?? (fitting.find((each) => each.origin === "base") ?? fitting[0])?.id,
    tasks: url.text("tasks")?.split(","),
    review: url.text("review") === "on",
    method: METHODS.find((each) => each === url.text("method")),
    seed: url.number("seed"),
    ...numbers(sizes),
    training: numbers(TRAINING),
  } satisfies Schemas["Launch"];
  const forecast = api.useQuery(
    "post",
    "/api/runs/estimate",
    { body: useSettled(body, 200) },
    { placeholderData: keepPreviousData },
  );
  const [config, setConfig] = useState<Schemas["Config"]>(); // The last that was valid.
  if (forecast.data && forecast.data.config !== config) setConfig(forecast.data.config);
  const launch = api.useMutation("post", "/api/runs", {
    onSuccess: (run) => {
      void refresh();
      void navigate(`/runs/${run.id}`);
    },
  });
  // Sent again after a lost reply, the same settings launch nothing new.
  const [visit] = useState(() => crypto.getRandomValues(new Uint32Array(2)).join(""));
  function submit(event: FormEvent) {
    event.preventDefault();
    launch.mutate({ body, params: { header: { "idempotency-key": visit } } });
  }
  const error = forecast.error ?? launch.error;
  const misfit = dataset && error && messageOf(error).includes("\n"); // Too long for the narrow side.
  const numberField = (key: string, label: string, usual?: number | null, hint?: string) => (
    <Field key={key} label={label} hint={hint}>
      <NumberInput
        value={url.number(key) ?? usual ?? undefined}
        onChange={(value) => url.set({ [key]: value })}
      />
    </Field>
  );

  return (
    <form className="split" onSubmit={submit}>
      <div className="stack loose">
        <Card title="What to align">
          <Select
            label="Objective"
            hint={objectives.find((each) => each.name === body.objective)?.prompt ?? undefined}
            value={body.objective}
            options={optionsOf(objectives.map((each) => each.name))}
            onChange={(objective) => url.set({ objective, tasks: null })}
          />
          <div className="columns">
            <PolicySelect
              label="Policy to start from"
              among={fitting}
              value={body.policy}
              onChange={(policy) => url.set({ policy })}
            />
            <Select
              label={datasets.length || dataset ? "Suite or dataset" : "Suite"}
              value={dataset ? DATASET + dataset : suite.name}
              options={[
                ...optionsOf(suites.map((each) => each.name)),
                ...datasets.map((each) => [DATASET + each.dataset, DATASET + each.name] as const),
              ]}
              onChange={(name) => {
                const source = name.startsWith(DATASET)
                  ? { suite: null, dataset: name.slice(DATASET.length) }
                  : { suite: name, dataset: null, policy: null };
                url.set({ ...source, tasks: null });
              }}
            />
          </div>
          {dataset ? (
            <TaskChoice
              dataset={dataset}
              chosen={body.tasks}
              onChange={(tasks) => url.set({ tasks: tasks?.join() })}
            />
          ) : (
            <Checks
              label="Tasks"
              all={Object.keys(suite.keypoints)}
              chosen={body.tasks ?? config?.tasks ?? []}
              onChange={(tasks) => url.set({ tasks: tasks.join() })}
            />
          )}
        </Card>
        {misfit && (
          <Notice tone="bad">
            {messageOf(error)}
            {"\n"}
            <Link to={`${datasetPath(dataset)}/setup`}>Set up the dataset's actions and cameras</Link>
          </Notice>
        )}
        <Card title="How much">
          <div className="columns">
            {sizes.map(([key, label, hint]) => numberField(key, label, dataset ? 1 : config?.[key], hint))}
          </div>
          <Check checked={body.review} onChange={(on) => url.set({ review: on ? "on" : null })}>
            Pause before each training, so that my labels reach it
          </Check>
          <details>
            <summary>Training</summary>
            <div className="columns">
              <Select
                label="Method"
                hint="All but tpo are baselines."
                value={body.method ?? "tpo"}
                options={optionsOf([...METHODS])}
                onChange={(method) => url.set({ method })}
              />
              {TRAINING.map(([key, label, hint]) => numberField(key, label, config?.training?.[key], hint))}
              {numberField("seed", "Seed", config?.seed)}
            </div>
          </details>
        </Card>
      </div>
      <Card title="Estimate">
        {forecast.data ? <Estimate {...forecast.data} /> : !forecast.error && <Spinner />}
        {error && (
          <Notice tone="bad">
            {misfit ? "It can't be launched as it is." : inOurWords(messageOf(error))}
          </Notice>
        )}
        <button type="submit" className="primary" disabled={launch.isPending || forecast.isError}>
          <Play /> Launch
        </button>
      </Card>
    </form>
  );
}

export function LaunchPage() {
  const [suites, policies] = [useSuites(), usePolicies()];
  return (
    <>
      <PageHeading title="New run" about="The defaults depend on the policy that you start from." />
      <Loaded query={together(suites, policies)}>
        {([{ items }, all]) => <Form suites={items} policies={all} />}
      </Loaded>
      <Phases offline={Boolean(useUrl().text("dataset"))} />
    </>
  );
}
