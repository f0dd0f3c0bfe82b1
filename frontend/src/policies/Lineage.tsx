import { Rocket } from "lucide-react";
import { Link } from "react-router";
import type { Policy, Run } from "../api/types";
import { percent } from "../lib/format";
import { Badge, NotOnRobot } from "../ui/badges";
import { decisionOn, isUntried, nameOf } from "./names";

type Props = { policies: Policy[]; runs: Run[]; selected: string; onSelect: (id: string) => void };

function Branches({ from, ...props }: Props & { from: Policy[] }) {
  const { policies, runs, selected, onSelect } = props;
  const begunHere = (policy: Policy) =>
    from.some((each) => each.id === policy.parent && each.run !== policy.run) && policy.run;
  const ids = [...new Set(policies.map(begunHere))].filter((id) => typeof id === "string");
  if (!ids.length) return null;
  return (
    <ul className="branches">
      {ids.map((id) => {
        const [run, own] = [runs.find((each) => each.id === id), policies.filter((each) => each.run === id)];
        const parent = from.find((each) => each.id === own[0]?.parent);
        const fate = (policy: Policy) => {
          const promoted = decisionOn(policy, runs)?.promoted;
          return promoted === undefined ? "" : promoted ? "promoted" : "not promoted";
        };
        return (
          <li key={id}>
            <div className="branch">
              <div>
                <b className="cut">
                  {run ? (
                    <Link to={`/runs/${id}`} className="quiet">
                      {run.objective}
                    </Link>
                  ) : (
                    "An earlier run"
                  )}
                </b>
                <p className="muted small cut">
                  {id}
                  {parent?.run && `, from ${parent.iteration}`}
                </p>
              </div>
              <ol>
                {own.map((policy) => (
                  <li key={policy.id}>
                    <button
                      type="button"
                      className={`node ${{ promoted: "kept", "not promoted": "aside", "": "" }[fate(policy)]}`}
                      aria-current={policy.id === selected}
                      aria-label={`${nameOf(policy, runs)} ${fate(policy)}`}
                      title={fate(policy)}
                      onClick={() => onSelect(policy.id)}
                    >
                      {policy.iteration}
                      {policy.aliases.length > 0 && <Rocket />}
                    </button>
                  </li>
                ))}
              </ol>
              {own.some(isUntried) && !own.some((each) => each.evaluation) && <NotOnRobot />}
              {run?.after && (
                <p className="muted small number">
                  {percent(run.before?.success_rate)} → <b>{percent(run.after.success_rate)}</b> success
                </p>
              )}
            </div>
            <Branches {...props} from={own} />
          </li>
        );
      })}
    </ul>
  );
}

/** Versions from outside the loop are roots. Each run branches from the version that it began with. */
export function Lineage(props: Props) {
  return (
    <ul className="stack lineage">
      {props.policies
        .filter((policy) => !policy.run)
        .map((root) => (
          <li key={root.id}>
            <div className="row">
              <button
                type="button"
                className="node kept"
                aria-current={root.id === props.selected}
                onClick={() => props.onSelect(root.id)}
              >
                {nameOf(root, props.runs)}
              </button>
              {isUntried(root) && <NotOnRobot />}
              {root.aliases.map((alias) => (
                <Badge key={alias} tone="good">
                  <Rocket /> {alias}
                </Badge>
              ))}
            </div>
            <Branches {...props} from={[root]} />
          </li>
        ))}
    </ul>
  );
}
