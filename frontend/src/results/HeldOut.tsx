import type { Run } from "../api/types";
import { count, fixed, percent, plural } from "../lib/format";
import { Badge } from "../ui/badges";
import { Notice } from "../ui/states";

type Measured = NonNullable<Run["held_out"]>;

export const rangeOf = ({ interval: { low, high } }: Measured) =>
  low == null ? "" : `${percent(low)} to ${percent(high)}`;

function Verdict({ interval: { low, high } }: Measured) {
  if (low == null || high == null) return null;
  if (low > 0.5) return <Badge tone="good">Above chance</Badge>;
  return high < 0.5 ? <Badge tone="bad">Below chance</Badge> : <Badge>Could be chance</Badge>;
}

function whyNone(run: Run): string {
  if (run.status !== "succeeded") return "It is measured after the last iteration.";
  if (run.policy === run.base) return "No candidate was promoted, so the policy is unchanged.";
  return "No held-out group has a pair to measure it on.";
}

/** All that recordings can say of a run's result. */
export function HeldOut({ run }: { run: Run }) {
  const { held_out: held, clipped } = run;
  const left = Object.entries(run.left_out ?? {}).map(([lack, n]) => `${plural(n, "episode")} with ${lack}`);
  return (
    <>
      <div className="columns">
        <section className="card stack tight" aria-label="Held-out accuracy">
          <div className="row">
            <h2 className="label grow">Held-out accuracy</h2>
            {held && <Verdict {...held} />}
          </div>
          <p className="figure">{percent(held?.accuracy)}</p>
          <p className="muted small">
            {held?.pairs
              ? `It moved towards the chosen episode in this share of ${plural(held.pairs, "pair")}, from ${plural(held.groups, "group")} that it never trained on (95%: ${rangeOf(held)}). Chance is 50%.`
              : whyNone(run)}
          </p>
        </section>
        <section className="card stack tight" aria-label="Held-out KL">
          <h2 className="label">Held-out KL</h2>
          <p className="figure">{fixed(held?.kl, 3)}</p>
          <p className="muted small">How far it moved from the first policy, in nats a decision.</p>
        </section>
        <section className="card stack tight" aria-label="Clipped actions">
          <h2 className="label">Clipped actions</h2>
          <p className="figure">{clipped == null ? "–" : `${count(Number((100 * clipped).toFixed(1)))}%`}</p>
          <p className="muted small">The share of recorded actions that the policy's tokens can't reach.</p>
        </section>
      </div>
      {left.length > 0 && <Notice tone="warn">Left out: {left.join("; ")}.</Notice>}
    </>
  );
}
