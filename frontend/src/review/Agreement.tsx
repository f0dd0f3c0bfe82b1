import { useState } from "react";
import { useNavigate } from "react-router";
import { api, refresh } from "../api/client";
import { ofRun } from "../api/hooks";
import type { Run } from "../api/types";
import { count, percent, plural } from "../lib/format";
import { objectivePath } from "../lib/url";
import { NameField } from "../objectives/NameField";
import { Card, Dialog } from "../ui/layout";
import { Loaded } from "../ui/states";

const MIN_TO_FIT = 8;

function Fit({ run, onClose }: { run: Run; onClose: () => void }) {
  const [name, setName] = useState(`${run.objective} fitted`);
  const fit = api.useMutation("post", "/api/runs/{run_id}/fit", { onSuccess: refresh });
  const navigate = useNavigate();
  const fitted = fit.data;
  return (
    <Dialog
      title="Fit the objective to your labels"
      confirm={fitted ? "Open it" : "Fit and save"}
      progress={fit}
      onClose={onClose}
      onConfirm={() =>
        fitted
          ? navigate(`${objectivePath(fitted.name)}?run=${run.id}`)
          : fit.mutate({ ...ofRun(run.id), body: { name } })
      }
    >
      {fitted ? (
        <p>
          It agreed with {percent(fitted.before.rate)} of your labels, and now with{" "}
          {percent(fitted.after.rate)}.{" "}
          {fitted.after.agrees > fitted.before.agrees ? (
            <>
              On pairs that it wasn't fitted to, expect <b>{percent(fitted.held_out.rate)}</b>.
            </>
          ) : (
            <b>No better fit was found. Your labels may be about something that no cost measures.</b>
          )}
        </p>
      ) : (
        <>
          <p className="muted">
            This moves its thresholds and weights, and saves the result. The run keeps its own.
          </p>
          <NameField name={name} onChange={setName} />
        </>
      )}
    </Dialog>
  );
}

export function Agreement({ run }: { run: Run }) {
  const agreement = api.useQuery("post", "/api/runs/{run_id}/agreement", { ...ofRun(run.id), body: {} });
  const [fitting, setFitting] = useState(false);
  return (
    <Card title="Agreement" about="How often the objective orders a pair as you did.">
      <Loaded query={agreement}>
        {({ pairs, agrees, disagrees, ties, rate }) =>
          pairs ? (
            <>
              <p role="status">
                <span className="figure">{percent(rate)}</span>{" "}
                <span className="muted">of {plural(pairs, "labelled pair")}</span>
              </p>
              <progress value={agrees} max={pairs} aria-label="Agreement" />
              <p className="muted small">
                It agrees on {count(agrees)} and disagrees on {count(disagrees)}
                {ties > 0 && `, and calls ${count(ties)} a tie`}.
                {pairs < MIN_TO_FIT && ` With ${MIN_TO_FIT} labels, it can be fitted to them.`}
              </p>
              <button type="button" disabled={pairs < MIN_TO_FIT} onClick={() => setFitting(true)}>
                Fit it to my labels
              </button>
            </>
          ) : (
            <p className="muted">Agree with or swap a pair to find out.</p>
          )
        }
      </Loaded>
      {fitting && <Fit run={run} onClose={() => setFitting(false)} />}
    </Card>
  );
}
