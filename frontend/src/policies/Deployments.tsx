import { Rocket, Undo2 } from "lucide-react";
import { useState } from "react";
import { api, refresh } from "../api/client";
import { usePolicies } from "../api/hooks";
import type { Policy } from "../api/types";
import { moment } from "../lib/format";
import { NotOnRobot } from "../ui/badges";
import { Field } from "../ui/fields";
import { Card, Dialog } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { isUntried, usePolicyName } from "./names";

const ALL = { limit: 1000 };

const useAliases = () => api.useQuery("get", "/api/aliases", { params: { query: ALL } });

export function Deploy({ policy, doubt, onClose }: { policy: Policy; doubt?: string; onClose: () => void }) {
  const [alias, setAlias] = useState("production");
  const [nameOf, aliases] = [usePolicyName(), useAliases().data?.items];
  const deploy = api.useMutation("put", "/api/aliases/{alias}", { onSuccess: () => refresh().then(onClose) });
  const current = aliases?.find((each) => each.alias === alias)?.policy;
  return (
    <Dialog
      title={`Deploy ${nameOf(policy.id)}`}
      confirm="Deploy"
      progress={deploy}
      onClose={onClose}
      onConfirm={() => deploy.mutate({ params: { path: { alias } }, body: { policy: policy.id } })}
    >
      {doubt && <Notice tone="warn">This version was not promoted: {doubt}.</Notice>}
      {isUntried(policy) && (
        <Notice tone="warn">
          <b>Not evaluated on a robot.</b> This version learned from recordings, which can't show that it
          works or is safe. Watch its first episodes.
        </Notice>
      )}
      <Field label="Alias" hint="Small letters, digits and hyphens.">
        <input
          required
          pattern="[a-z][a-z0-9\-]*"
          value={alias}
          onChange={(event) => setAlias(event.target.value)}
        />
      </Field>
      <p>
        Robots that ask for <code>{alias}</code> get <code>{policy.id}</code> from their next episode
        {current && `, in place of ${nameOf(current)}`}.
      </p>
    </Dialog>
  );
}

function Deployed({
  alias,
  policy,
  onSelect,
}: {
  alias: string;
  policy: string;
  onSelect: (id: string) => void;
}) {
  const [asking, setAsking] = useState(false);
  const nameOf = usePolicyName();
  const policies = usePolicies().data;
  const untried = (id: string) => isUntried(policies?.find((each) => each.id === id));
  const path = { alias };
  const history = api.useQuery("get", "/api/aliases/{alias}/deployments", { params: { path, query: ALL } });
  const [now, previous] = history.data?.items.filter((each) => !each.rolled_back_at) ?? [];
  const back = api.useMutation("post", "/api/aliases/{alias}/rollback", {
    onSuccess: () => refresh().then(() => setAsking(false)),
  });
  return (
    <li className="row">
      <button type="button" className="pick grow" onClick={() => onSelect(policy)}>
        <Rocket className="good" />
        <span className="cut">
          <b>{alias}</b> is {nameOf(policy)}
          <br />
          <span className="muted small">
            {policy}
            {now && ` · ${moment(now.created_at)}`}
          </span>
          {untried(policy) && (
            <>
              <br />
              <NotOnRobot />
            </>
          )}
        </span>
      </button>
      <button
        type="button"
        disabled={!previous}
        aria-label={`Roll back ${alias}`}
        onClick={() => setAsking(true)}
      >
        <Undo2 /> Roll back
      </button>
      {asking && previous && (
        <Dialog
          title={`Roll back ${alias}?`}
          confirm="Roll back"
          progress={back}
          onClose={() => setAsking(false)}
          onConfirm={() => back.mutate({ params: { path } })}
        >
          <p>Its robots get {nameOf(previous.policy)} again, from their next episode.</p>
          {untried(previous.policy) && (
            <p>
              <NotOnRobot />
            </p>
          )}
        </Dialog>
      )}
    </li>
  );
}

export function Deployments({ onSelect }: { onSelect: (id: string) => void }) {
  return (
    <Card
      title="Deployed"
      about="Robots ask for a policy by its alias. A run never changes what an alias means."
    >
      <Loaded query={useAliases()}>
        {({ items }) =>
          items.length ? (
            <ul>
              {items.map((each) => (
                <Deployed key={each.alias} {...each} onSelect={onSelect} />
              ))}
            </ul>
          ) : (
            <p className="muted">Nothing is deployed yet.</p>
          )
        }
      </Loaded>
    </Card>
  );
}
