import { keepPreviousData } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type FormEvent, useState } from "react";
import { useNavigate } from "react-router";
import { api, messageOf, refresh } from "../api/client";
import { fits, useObjectives, usePolicies, useSuites } from "../api/hooks";
import type { Policy, Schemas, Suite } from "../api/types";
import { count, duration } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { useUrl } from "../lib/url";
import { PolicySelect } from "../policies/PolicySelect";
import { Check, Checks, Field, NumberInput, optionsOf, Select } from "../ui/fields";
import { Card, PageHeading } from "../ui/layout";
import { Loaded, Notice, Spinner, together } from "../ui/states";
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
  ["max_kl", "KL limit", "Stops training early."],
  ["max_batches", "Batches", "At most."],
] as const;
const BASES = {
  "earlier runs": "Going by your earlier runs, if nothing else is running.",
  reference: "For the built-in policy on two cores. Later estimates go by your own runs.",
};

const LABELS = new Map<string, string>([...SIZES, ...TRAINING].map(([key, label]) => [key, label]));

/** The API names a setting by its key, and this page by its label. */
const inOurWords = (message: string) =>
  message.replace(/(?:training\.)?(\w+): Input/g, (all, key) =>
    LABELS.has(key) ? `“${LABELS.get(key)}”` : all,
  );

function Form({ suites, policies }: { suites: Suite[]; policies: Policy[] }) {
  const [url, navigate, objectives] = [useUrl(), useNavigate(), useObjectives().data?.items ?? []];
  const suite = suites.find((each) => each.name === url.text("suite")) ?? (suites[0] as Suite);
  const fitting = policies.filter((policy) => fits(policy, suite));
  const numbers = (keys: readonly (readonly [string, ...unknown[]])[]) =>
    Object.fromEntries(keys.map(([key]) => [key, url.number(key)]));
  const body = {
    objective: url.text("objective") ?? "completion",
    suite: suite.name,
    policy: url.text("policy") ?? (fitting.find((each) => each.origin === "base") ?? fitting[0])?.id,
    tasks: url.text("tasks")?.split(","),
    review: url.text("review") === "on",
    seed: url.number("seed"),
    ...numbers(SIZES),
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
  const numberField = (key: string, label: string, usual: number | undefined, hint?: string) => (
    <Field key={key} label={label} hint={hint}>
      <NumberInput value={url.number(key) ?? usual} onChange={(value) => url.set({ [key]: value })} />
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
              label="Suite"
              value={suite.name}
              options={optionsOf(suites.map((each) => each.name))}
              onChange={(name) => url.set({ suite: name, tasks: null, policy: null })}
            />
          </div>
          <Checks
            label="Tasks"
            all={Object.keys(suite.keypoints)}
            chosen={body.tasks ?? config?.tasks ?? []}
            onChange={(tasks) => url.set({ tasks: tasks.join() })}
          />
        </Card>
        <Card title="How much">
          <div className="columns">
            {SIZES.map(([key, label, hint]) => numberField(key, label, config?.[key], hint))}
          </div>
          <Check checked={body.review} onChange={(on) => url.set({ review: on ? "on" : null })}>
            Pause before each training, so that my labels reach it
          </Check>
          <details>
            <summary>Training</summary>
            <div className="columns">
              {TRAINING.map(([key, label, hint]) => numberField(key, label, config?.training?.[key], hint))}
              {numberField("seed", "Seed", config?.seed)}
            </div>
          </details>
        </Card>
      </div>
      <Card title="Estimate">
        {forecast.data ? (
          <div role="status">
            <p className="figure">
              {forecast.data.seconds === null
                ? "No estimate yet"
                : `About ${duration(forecast.data.seconds)}`}
            </p>
            <p className="muted">
              {count(forecast.data.attempts)} attempts.{" "}
              {forecast.data.basis
                ? BASES[forecast.data.basis]
                : "There will be one after this suite's first run."}
            </p>
          </div>
        ) : (
          !forecast.error && <Spinner />
        )}
        {error && <Notice tone="bad">{inOurWords(messageOf(error))}</Notice>}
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
      <Phases />
    </>
  );
}
