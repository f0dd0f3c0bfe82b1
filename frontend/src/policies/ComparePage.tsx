import { Link } from "react-router";
import { api, refresh } from "../api/client";
import { fits, pollFor, usePolicies, useRuns, useSuites } from "../api/hooks";
import type { Evaluation, Policy, Run, Suite } from "../api/types";
import { useUrl } from "../lib/url";
import { EvaluationView } from "../results/EvaluationView";
import { Result } from "../results/Result";
import { Field, NumberInput, optionsOf, Select } from "../ui/fields";
import { PageHeading } from "../ui/layout";
import { Empty, Failure, Loaded, together } from "../ui/states";
import { RECENT_RUNS } from "./names";
import { PolicySelect } from "./PolicySelect";

type Props = { policies: Policy[]; runs: Run[]; suites: Suite[]; evaluations: Evaluation[] };

function Compare({ policies, runs, suites, evaluations }: Props) {
  const url = useUrl();
  const latest = runs.find((run) => run.policy !== run.base);
  const idOf = (name?: string) =>
    policies.find((each) => [each.origin === "base" && "base", ...each.aliases].includes(name ?? ""))?.id ??
    name;
  const b = idOf(url.text("b")) ?? latest?.policy ?? policies[0]?.id;
  const a = idOf(url.text("a")) ?? latest?.base ?? policies[0]?.id;
  const second = policies.find((policy) => policy.id === b);
  const unknown = [a, b].find((id) => !policies.some((each) => each.id === id));
  const usable = suites.filter((each) => !second || fits(second, each));
  const suite = usable.find((each) => each.name === url.text("suite")) ?? usable[0];
  const split = url.oneOf("split", suite?.splits ?? []) ?? "in-domain";
  const episodes = url.number("episodes") ?? 200;
  const launch = api.useMutation("post", "/api/evaluations", { onSettled: refresh });
  const evaluation = evaluations.find(
    (each) => each.against === a && each.policy === b && each.split === split && each.suite === suite?.name,
  );
  const run = runs.find(
    (each) => each.base === a && each.policy === b && each.after && split === "in-domain",
  );
  const busy = launch.isPending || evaluation?.status === "queued" || evaluation?.status === "running";

  return (
    <>
      <form
        className="card comparing"
        onSubmit={(event) => {
          event.preventDefault();
          launch.mutate({ body: { policy: b, against: a, suite: suite?.name, split, episodes } });
        }}
      >
        <PolicySelect
          label="A"
          among={policies}
          value={a}
          onChange={(to) => url.set({ a: to, b, start: null })}
        />
        <PolicySelect
          label="B"
          among={policies}
          value={b}
          onChange={(to) => url.set({ a, b: to, start: null })}
        />
        {usable.length > 1 && (
          <Select
            label="Suite"
            value={suite?.name}
            options={optionsOf(usable.map((each) => each.name))}
            onChange={(to) => url.set({ suite: to })}
          />
        )}
        <Select
          label="Scenes"
          value={split}
          options={optionsOf(suite?.splits ?? [])}
          onChange={(to) => url.set({ split: to, start: null })}
        />
        <Field label="Starts">
          <NumberInput size={6} value={episodes} onChange={(to) => url.set({ episodes: to })} />
        </Field>
        <button
          type="submit"
          className={evaluation || run ? undefined : "primary"}
          disabled={a === b || busy || Boolean(unknown) || !suite}
        >
          {evaluation || run ? "Evaluate again" : "Evaluate"}
        </button>
      </form>
      <Failure error={launch.error} />
      {evaluation ? (
        <EvaluationView key={evaluation.id} evaluation={evaluation} />
      ) : run?.after ? (
        <>
          <p className="muted">
            From the final evaluation of <Link to={`/runs/${run.id}`}>{run.id}</Link>.
          </p>
          <Result {...run} after={run.after} names={["A", "B"]} />
        </>
      ) : unknown ? (
        <Empty title={`There is no version ${unknown}`} />
      ) : !suite ? (
        <Empty title="No suite takes this version's actions">
          <p>It can be evaluated only on its own robot.</p>
        </Empty>
      ) : a === b ? (
        <Empty title="Choose two different versions" />
      ) : (
        <Empty title="These two haven't met yet">
          <p>Evaluate runs both on the same starts, so that a difference is theirs and not the scenes'.</p>
        </Empty>
      )}
    </>
  );
}

export function ComparePage() {
  const [policies, runs, suites] = [usePolicies(), useRuns(RECENT_RUNS), useSuites()];
  const evaluations = api.useQuery(
    "get",
    "/api/evaluations",
    { params: { query: { limit: RECENT_RUNS } } },
    { refetchInterval: ({ state }) => pollFor(state.data?.items) },
  );
  return (
    <>
      <PageHeading title="Compare two versions" about="Each difference is B's, less A's." />
      <Loaded query={together(policies, runs, suites, evaluations)}>
        {([all, ran, known, evaluated]) => (
          <Compare policies={all} runs={ran.items} suites={known.items} evaluations={evaluated.items} />
        )}
      </Loaded>
    </>
  );
}
