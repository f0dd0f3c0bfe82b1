import "./reward.css";
import { Ban, Zap } from "lucide-react";
import type { Ranked, Schemas } from "../api/types";
import { signed } from "../lib/format";

type Term = keyof Schemas["Terms"];

export const TERMS: Record<Term, { name: string; about: string; colour: string }> = {
  success: {
    name: "success",
    about: "is positive for a success within the hard limits; the rest rank by how far they got",
    colour: "var(--success)",
  },
  r_ext: {
    name: "R_ext",
    about: "is for low costs, among those that got equally far",
    colour: "var(--r-ext)",
  },
  r_self: {
    name: "R_self",
    about: "is for actions that the policy was sure of, among the same",
    colour: "var(--r-self)",
  },
};
export const TERM_KEYS = Object.keys(TERMS) as Term[];

/** A longer bar is better. Each is scaled to that term in `among`, since the terms differ widely in size. */
export function RewardSplit({
  attempt,
  among,
  decisive,
}: {
  attempt: Ranked;
  among: Ranked[];
  decisive?: Term;
}) {
  const { terms } = attempt;
  if (!terms) return null;
  return (
    <dl className="reward">
      {TERM_KEYS.map((key) => {
        const values = among.map((each) => each.terms?.[key] ?? 0);
        const low = Math.min(0, ...values);
        // Only a success fills its bar, and that is worth what each place behind costs.
        const place = key === "success" && low < 0 ? -Math.max(...values.filter((value) => value < 0)) : 0;
        const span = Math.max(place, ...values) - low || 1;
        const bar = { width: `${(100 * (terms[key] - low)) / span}%`, background: TERMS[key].colour };
        return (
          <div
            key={key}
            className={key === decisive ? "decisive" : undefined}
            title={`${TERMS[key].name} ${TERMS[key].about}`}
          >
            <dt>{TERMS[key].name}</dt>
            <dd className="bar" aria-hidden>
              <i style={bar} />
            </dd>
            <dd className="number">{signed(terms[key])}</dd>
          </div>
        );
      })}
      <div className="total">
        <dt>reward</dt>
        <dd className="number">{signed(attempt.reward)}</dd>
      </div>
    </dl>
  );
}

export function TermsLegend() {
  return (
    <ul className="legend muted small">
      {Object.values(TERMS).map(({ name, about, colour }) => (
        <li key={name}>
          <span className="swatch" style={{ color: colour }} /> <b>{name}</b> {about}
        </li>
      ))}
      <li>
        <Zap className="bad" /> collided
      </li>
      <li>
        <Ban className="bad" /> broke a hard limit
      </li>
    </ul>
  );
}
