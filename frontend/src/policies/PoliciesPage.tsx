import "./policies.css";
import { Columns2, Download, Play, Rocket } from "lucide-react";
import { Fragment, useState } from "react";
import { Link } from "react-router";
import { usePolicies, useRuns } from "../api/hooks";
import type { Policy, Run } from "../api/types";
import { DatasetLink } from "../datasets/DatasetLink";
import { percent, plural } from "../lib/format";
import { ALL_STEPS, COLLISIONS, intervalOf, SUCCESS } from "../lib/metrics";
import { useUrl, withQuery } from "../lib/url";
import { rangeOf } from "../results/HeldOut";
import { NotOnRobot } from "../ui/badges";
import { Card, PageHeading } from "../ui/layout";
import { Empty, Loaded, together } from "../ui/states";
import { Deploy, Deployments } from "./Deployments";
import { Lineage } from "./Lineage";
import { decisionOn, isUntried, nameOf, RECENT_RUNS, usePolicyName } from "./names";
import { Snippet } from "./Snippet";
import { TradeOff } from "./TradeOff";

function Details({ policy, runs }: { policy: Policy; runs: Run[] }) {
  const [deploying, setDeploying] = useState(false);
  const [{ id, parent, evaluation, offline }, name] = [policy, usePolicyName()];
  const run = runs.find((each) => each.id === policy.run);
  const decision = decisionOn(policy, runs);
  return (
    <Card title={nameOf(policy, runs)} about={<code>{id}</code>}>
      {isUntried(policy) && (
        <p>
          <NotOnRobot />
        </p>
      )}
      <dl className="facts">
        {parent && (
          <>
            <dt>Parent</dt>
            <dd>
              <Link to={`/policies?version=${parent}`}>{name(parent)}</Link>
            </dd>
          </>
        )}
        {decision && (
          <>
            <dt>{decision.promoted ? "Promoted" : "Not promoted"}</dt>
            <dd>{decision.reason}</dd>
          </>
        )}
        {offline && (
          <>
            <dt>Learned from</dt>
            <dd>
              <DatasetLink id={offline.dataset} />
            </dd>
          </>
        )}
        {offline?.held_out?.accuracy != null && (
          <>
            <dt>Held-out accuracy</dt>
            <dd>
              <b>{percent(offline.held_out.accuracy)}</b>{" "}
              <span className="muted small">{rangeOf(offline.held_out)}</span>
            </dd>
          </>
        )}
        <dt>{offline ? "Last evaluated" : "Last measured"}</dt>
        <dd>
          {evaluation
            ? `on ${plural(evaluation.episodes, "start")} of ${Object.keys(evaluation.tasks).join(", ")}`
            : "never"}
        </dd>
        {[SUCCESS, COLLISIONS, ALL_STEPS].map(
          (metric) =>
            evaluation?.[metric.key] != null && (
              <Fragment key={metric.key}>
                <dt>{metric.title}</dt>
                <dd>
                  <b>{metric.show(evaluation[metric.key])}</b>{" "}
                  <span className="muted small">
                    {intervalOf(evaluation, metric)
                      ?.map((end) => metric.show(end))
                      .join(" to ")}
                  </span>
                </dd>
              </Fragment>
            ),
        )}
      </dl>
      <div className="row wrap">
        <button type="button" className="primary" onClick={() => setDeploying(true)}>
          <Rocket /> Deploy
        </button>
        <Link to={withQuery("/policies/compare", { a: run?.base ?? parent, b: id })} className="button">
          <Columns2 /> Compare
        </Link>
        <a href={`/api/policies/${id}/download`} download className="button">
          <Download /> Download
        </a>
        <Link
          to={withQuery("/runs/new", {
            policy: id,
            suite: run?.config.suite || null,
            dataset: offline?.dataset,
          })}
          className="button"
        >
          <Play /> Align it
        </Link>
      </div>
      {deploying && (
        <Deploy
          policy={policy}
          doubt={decision?.promoted === false ? decision.reason : undefined}
          onClose={() => setDeploying(false)}
        />
      )}
    </Card>
  );
}

function Versions({ policies, runs }: { policies: Policy[]; runs: Run[] }) {
  const url = useUrl();
  const selected =
    url.text("version") ?? runs.find((run) => run.policy !== run.base)?.policy ?? policies[0]?.id ?? "";
  const policy = policies.find((each) => each.id === selected);
  const onSelect = (version: string) => url.set({ version });
  return (
    <>
      <div className="split">
        <div className="stack loose">
          <Card
            title="Lineage"
            about="A version for each iteration. One on the line was promoted, and one below it was set aside."
          >
            <Lineage policies={policies} runs={runs} selected={selected} onSelect={onSelect} />
          </Card>
          <TradeOff runs={runs} onSelect={onSelect} />
        </div>
        <div className="stack loose">
          {policy ? <Details policy={policy} runs={runs} /> : <Empty title="There is no such version" />}
          <Deployments onSelect={onSelect} />
        </div>
      </div>
      {policy && <Snippet policy={policy} />}
    </>
  );
}

export function PoliciesPage() {
  const [policies, runs] = [usePolicies(), useRuns(RECENT_RUNS)];
  return (
    <>
      <PageHeading
        title="Policies"
        about="Every version, where it came from, and which one your robots get."
        actions={
          <Link to="/policies/compare" className="button">
            <Columns2 /> Compare two versions
          </Link>
        }
      />
      <Loaded query={together(policies, runs)}>
        {([all, { items }]) => <Versions policies={all} runs={items} />}
      </Loaded>
    </>
  );
}
