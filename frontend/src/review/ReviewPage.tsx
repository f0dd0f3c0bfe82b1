import "./review.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowLeftRight, Check, Trash2, Undo2 } from "lucide-react";
import { useEffect } from "react";
import { api } from "../api/client";
import { isUnderWay, rankedIterations } from "../api/hooks";
import type { Run, Schemas } from "../api/types";
import { fixed, sentence } from "../lib/format";
import { useHotkeys } from "../lib/hooks";
import { useUrl } from "../lib/url";
import { ReviewSwitch } from "../runs/Controls";
import { useRun } from "../runs/RunPage";
import { TERMS } from "../trajectories/RewardSplit";
import { Badge } from "../ui/badges";
import { optionsOf, Pager, Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { Empty, Failure, Loaded, Loading, Notice } from "../ui/states";
import { Agreement } from "./Agreement";
import { PairView } from "./PairView";
import { comparisonOf, type Queued, useJudge, type Verdict, verdictOf } from "./useJudge";

const PAGE = 8;
const VERDICTS = [
  ["agree", "a", "Agree", Check],
  ["swap", "s", "Swap", ArrowLeftRight],
  ["discard", "d", "Discard", Trash2],
] as const;
const MARKS = {
  agree: ["good", "Agreed"],
  swap: ["warn", "Swapped"],
  discard: ["plain", "Discarded"],
} as const;

const idsOf = (pair: Schemas["Pair"]): Queued["ids"] => [pair.chosen, pair.rejected];

function InQueue({ pair, current, onPick }: { pair: Schemas["Pair"]; current: boolean; onPick: () => void }) {
  const { data } = useQuery(comparisonOf(idsOf(pair)));
  const verdict = data && verdictOf(data);
  return (
    <li>
      <button type="button" className="pick" aria-current={current} onClick={onPick}>
        <span className="cut grow">
          {data?.better.task ?? "…"}{" "}
          <span className="muted small">{data && TERMS[data.reason.term].name}</span>
        </span>
        {verdict && <Badge tone={MARKS[verdict][0]}>{MARKS[verdict][1]}</Badge>}
        <span className="muted small">{fixed(Math.abs(pair.margin), 3)}</span>
      </button>
    </li>
  );
}

type Judging = {
  pair: Queued;
  total: number;
  judge: ReturnType<typeof useJudge>;
  goTo: (at: number) => void;
};

function Current({ pair, total, judge, goTo }: Judging) {
  const comparison = useQuery(comparisonOf(pair.ids));
  const give = (verdict: Verdict) => {
    if (!comparison.data) return;
    judge.judge(pair, verdict);
    goTo(Math.min(pair.at + 1, total - 1));
  };
  useHotkeys({
    ...Object.fromEntries(VERDICTS.map(([verdict, key]) => [key, () => give(verdict)])),
    u: judge.undo,
    ArrowLeft: () => goTo(Math.max(pair.at - 1, 0)),
    ArrowRight: () => goTo(Math.min(pair.at + 1, total - 1)),
  });
  return (
    <Card
      title={comparison.data ? `“${sentence(comparison.data.better.instruction)}”` : "Pair"}
      actions={
        <>
          {VERDICTS.map(([verdict, key, name, Icon]) => (
            <button key={key} type="button" aria-keyshortcuts={key} onClick={() => give(verdict)}>
              <Icon /> {name} <kbd aria-hidden>{key.toUpperCase()}</kbd>
            </button>
          ))}
          <button
            type="button"
            className="ghost"
            aria-keyshortcuts="u"
            disabled={!judge.canUndo}
            onClick={judge.undo}
          >
            <Undo2 /> Undo <kbd aria-hidden>U</kbd>
          </button>
        </>
      }
    >
      <Failure error={judge.failure} />
      <Loaded query={comparison}>{(loaded) => <PairView key={pair.at} comparison={loaded} />}</Loaded>
    </Card>
  );
}

function Review({ run, iteration }: { run: Run; iteration: number }) {
  const url = useUrl();
  const at = Math.max((url.whole("pair") ?? 1) - 1, 0);
  const goTo = (to: number) => url.set({ iteration, pair: to + 1 });
  const judge = useJudge(goTo);
  const offset = at - (at % PAGE);
  const pairs = api.useQuery(
    "get",
    "/api/runs/{run_id}/pairs",
    { params: { path: { run_id: run.id }, query: { iteration, offset, limit: PAGE } } },
    { placeholderData: keepPreviousData },
  );
  const iterations = Array.from({ length: rankedIterations(run) }, (_, index) => index + 1);
  const open = run.status === "paused" && run.progress?.iteration === iteration;

  return (
    <div className="review">
      <Loaded query={pairs}>
        {({ items, total }) => {
          const pair = items[at - offset];
          if (pairs.isPlaceholderData) return <Loading />;
          if (pair)
            return <Current pair={{ at, ids: idsOf(pair) }} total={total} judge={judge} goTo={goTo} />;
          return total ? (
            <Empty title="There is no such pair">
              <button type="button" onClick={() => goTo(0)}>
                Go to the first
              </button>
            </Empty>
          ) : (
            <Empty title="This iteration has no pairs">No attempt was clearly preferred to another.</Empty>
          );
        }}
      </Loaded>
      <div className="stack loose">
        <Card title="Closest calls first" about="Each with its deciding term and margin. ← and → move along.">
          <div className="row end">
            <div className="grow">
              <Select
                label="Iteration"
                value={iteration}
                options={optionsOf(iterations)}
                onChange={(to) => url.set({ iteration: to, pair: null })}
              />
            </div>
            <Pager noun="pair" at={at} total={pairs.data?.total ?? 0} onChange={goTo} />
          </div>
          {!open && (
            <Notice tone="warn">
              It is too late for labels to train this iteration. They still count towards agreement and
              fitting.
              {isUnderWay(run) && <ReviewSwitch run={run} />}
            </Notice>
          )}
          <ol>
            {pairs.data?.items.map((pair, index) => (
              <InQueue
                key={idsOf(pair).sort().join()}
                pair={pair}
                current={offset + index === at}
                onPick={() => goTo(offset + index)}
              />
            ))}
          </ol>
        </Card>
        <Agreement run={run} />
      </div>
    </div>
  );
}

export function ReviewPage() {
  const run = useRun();
  const { whole, set } = useUrl();
  const [named, latest] = [whole("iteration"), rankedIterations(run)];
  // The pair under review must not change when the next iteration is ranked.
  useEffect(() => void (!named && latest && set({ iteration: latest })), [named, latest, set]);
  if (!latest) {
    return (
      <Empty title="No pairs yet">
        <p>They appear once the first iteration is ranked.</p>
        <ReviewSwitch run={run} />
      </Empty>
    );
  }
  return <Review key={named ?? latest} run={run} iteration={named ?? latest} />;
}
