import { ArrowDown, ArrowUp, Dices } from "lucide-react";
import { Link } from "react-router";
import { api, refresh } from "../api/client";
import { fits, isUnderWay, usePolicies } from "../api/hooks";
import type { Run, Schemas, Suite } from "../api/types";
import { count, plural, sentence } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { ALL_STEPS, COLLISIONS, SUCCESS } from "../lib/metrics";
import { useUrl } from "../lib/url";
import { InStep } from "../player/Transport";
import { Video } from "../player/Video";
import { Badge, Outcome } from "../ui/badges";
import { Pager, Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { Empty, Failure, Loaded, Loading, Notice, Spinner } from "../ui/states";
import type { usePreview } from "./usePreview";

const SAMPLE = { iterations: 1, groups: 12, review: true };

const FAVOURITES = [
  [SUCCESS, "success_rate", "Success"],
  [COLLISIONS, "collision_rate", "Collisions"],
  [ALL_STEPS, "mean_steps", "Steps"],
] as const;

function Sample({ version, suite, coming }: { version: string; suite: Suite; coming?: Run }) {
  const policy = usePolicies().data?.find((each) => fits(each, suite))?.id;
  const launch = api.useMutation("post", "/api/runs", { onSettled: refresh });
  if (coming) {
    return (
      <Loading>
        Sampling attempts…
        <progress aria-label="Sampling" value={coming.progress?.done} max={coming.progress?.total} />
      </Loading>
    );
  }
  return (
    <Empty title="There are no attempts to rank yet">
      <p>Sample some from the policy. This starts a small run that pauses before it trains.</p>
      <button
        type="button"
        className="primary"
        disabled={launch.isPending}
        onClick={() => launch.mutate({ body: { ...SAMPLE, objective: version, suite: suite.name, policy } })}
      >
        <Dices /> Sample attempts
      </button>
      <Failure error={launch.error} />
    </Empty>
  );
}

function Move({ rank, was }: Schemas["Moved"]) {
  if (rank === was) return null;
  return (
    <Badge tone={rank < was ? "good" : "bad"}>
      {rank < was ? <ArrowUp aria-label="rose" /> : <ArrowDown aria-label="fell" />} {Math.abs(rank - was)}
    </Badge>
  );
}

function MovedGroups({ groups, sharp }: { groups: Schemas["MovedGroup"][]; sharp: boolean }) {
  const url = useUrl();
  const at = Math.min(Math.max((url.whole("group") ?? 1) - 1, 0), groups.length - 1);
  const group = useSettled(groups[at], 250); // A drag would otherwise ask for a video at every move.
  if (!group) return null;
  return (
    <>
      <div className="row">
        <h3 className="cut grow">“{sentence(group.instruction)}”</h3>
        <Pager noun="group" at={at} total={groups.length} onChange={(to) => url.set({ group: to + 1 })} />
      </div>
      <InStep attempts={group.attempts}>
        {(clock) => (
          <ol className="group moved">
            {group.attempts.map((attempt) => (
              <li key={attempt.id}>
                <Link to={`/trajectories/${attempt.id}`} className="quiet">
                  <Video attempt={attempt} clock={clock} sharp={sharp || "if made"}>
                    <div className="corner">
                      <span className={`rank ${attempt.rank === 1 ? "first" : ""}`}>{attempt.rank}</span>
                      <Move {...attempt} />
                    </div>
                    <div className="outcome">
                      <Outcome {...attempt} />
                    </div>
                  </Video>
                </Link>
              </li>
            ))}
          </ol>
        )}
      </InStep>
    </>
  );
}

function Summary({ preview }: { preview: Schemas["Preview"] }) {
  const { rose, fell, attempts, before, after } = preview;
  return (
    <>
      <p role="status">
        <b className={rose ? "good" : undefined}>{count(rose)} rose</b> and{" "}
        <b className={fell ? "bad" : undefined}>{count(fell)} fell</b> of {plural(attempts, "attempt")}.{" "}
        <span className="muted">
          {rose
            ? `The preference flips in ${count(preview.reversed)} of ${plural(preview.pairs, "pair")}.`
            : "Move a slider to see what changes."}
        </span>
      </p>
      <div className="stack tight">
        <p className="label">Each group's best attempt, on average</p>
        <dl className="favourites">
          {FAVOURITES.map(
            ([{ show }, key, title]) =>
              after[key] !== null && (
                <div key={key}>
                  <dt className="muted small">{title}</dt>
                  <dd>
                    {show(before[key]) !== show(after[key]) && (
                      <span className="muted">{show(before[key])} → </span>
                    )}
                    <b>{show(after[key])}</b>
                  </dd>
                </div>
              ),
          )}
        </dl>
      </div>
    </>
  );
}

type Props = ReturnType<typeof usePreview> & { version: string; suite: Suite };

export function Preview({ recent, alike, runs, run, preview, faulty, behind, version, suite }: Props) {
  const url = useUrl();
  // Redrawing videos takes the cores that a moving slider needs.
  const calm = useSettled(preview.dataUpdatedAt, 4000) === preview.dataUpdatedAt && !behind;
  return (
    <Card
      title="Preview"
      about="Stored attempts, ranked again as you edit. Nothing is trained."
      actions={run && behind && !faulty && <Spinner />}
    >
      <Loaded query={recent}>
        {() =>
          run ? (
            <>
              <div className="columns">
                <Select
                  label="Attempts of"
                  value={run.id}
                  options={runs.map((each) => [each.id, `${each.objective} · ${each.id}`])}
                  onChange={(id) => url.set({ run: id, group: null })}
                />
                <Select
                  label="Compared with"
                  value={url.oneOf("against", ["saved"])}
                  options={[
                    ["", "that run's ranking"],
                    ["saved", "the saved version"],
                  ]}
                  onChange={(against) => url.set({ against })}
                />
              </div>
              {faulty ? (
                <Notice tone="warn">The preview goes on once the fault marked in red is fixed.</Notice>
              ) : (
                <div className="stack" aria-busy={behind}>
                  <Loaded query={preview}>
                    {(loaded) => (
                      <>
                        <Summary preview={loaded} />
                        <MovedGroups groups={loaded.groups} sharp={calm} />
                      </>
                    )}
                  </Loaded>
                </div>
              )}
            </>
          ) : (
            <Sample version={version} suite={suite} coming={alike.find(isUnderWay)} />
          )
        }
      </Loaded>
    </Card>
  );
}
