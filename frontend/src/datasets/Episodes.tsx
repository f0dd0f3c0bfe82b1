import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "../api/client";
import type { Episode } from "../api/types";
import { count, plural } from "../lib/format";
import { useHotkeys } from "../lib/hooks";
import { type Changes, useUrl } from "../lib/url";
import { Pager, Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { Empty, Failure, Loaded, Spinner } from "../ui/states";
import { EpisodeGroup } from "./EpisodeGroup";
import { useDataset, useTasks } from "./hooks";
import { Labels } from "./Labels";
import { OUTCOMES } from "./Outcomes";
import { Sheet } from "./Sheet";
import { type Change, useLabels } from "./useLabels";
import { Viewer } from "./Viewer";

const PAGE = 60;

const numbersOf = (episodes: Episode[]) => episodes.map((each) => each.episode_index);

export function Episodes() {
  const [dataset, url] = [useDataset(), useUrl()];
  const tasks = useTasks(dataset.dataset).data?.items;
  const page = Math.max((url.whole("page") ?? 1) - 1, 0);
  const [task, outcome] = [url.text("task"), url.oneOf("outcome", ["success", "failure", "unknown"])];
  const query = {
    task,
    outcome,
    group: url.text("group"),
    sort: "group",
    offset: page * PAGE,
    limit: PAGE,
  } as const;
  const listed = api.useQuery(
    "get",
    "/api/datasets/{dataset}/episodes",
    { params: { path: { dataset: dataset.dataset }, query } },
    { placeholderData: keepPreviousData },
  );
  const { label, shown, error, saving } = useLabels(dataset);
  const [ticked, setTicked] = useState<number[]>([]);
  const episodes = listed.data?.items.map(shown) ?? [];
  const pages = Math.ceil((listed.data?.total ?? 0) / PAGE);
  const at = Math.max(numbersOf(episodes).indexOf(url.whole("episode") ?? -1), 0);
  const current = episodes[at];
  const several = episodes.filter((each) => ticked.includes(each.episode_index));
  const targets = several.length ? several : episodes.slice(at, at + 1);

  // Labels can empty the task or the page that is shown.
  const taskGone = Boolean(task && tasks && tasks.length < 1000 && !tasks.some((each) => each.task === task));
  const pageGone = listed.isSuccess && !listed.isPlaceholderData && page > 0 && page >= pages;
  const { set } = url;
  useEffect(() => {
    if (taskGone) set({ task: null, page: null });
    else if (pageGone) set({ page: pages });
  }, [taskGone, pageGone, pages, set]);

  function show(changes: Changes) {
    setTicked([]);
    set({ page: null, episode: null, ...changes });
  }
  function move(by: 1 | -1) {
    if (listed.isPlaceholderData) return;
    if (episodes[at + by]) set({ episode: episodes[at + by]?.episode_index });
    else if (page + by >= 0 && page + by < pages) show({ page: page + by + 1 });
  }
  function change(to: Change) {
    if (!targets.length || listed.isPlaceholderData) return;
    label(numbersOf(targets), to);
    if (several.length || !("success" in to)) return;
    // Under a filter by outcome, the next page's episodes move up into this one.
    if (!outcome || episodes[at + 1]) move(1);
  }
  useHotkeys({
    ...Object.fromEntries(OUTCOMES.map(({ key, success }) => [key, () => change({ success })])),
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
    Escape: () => setTicked([]),
  });

  const groups = Map.groupBy(episodes, (each) => JSON.stringify([each.task, each.group]));
  return (
    <div className="labelling">
      <div className="stack">
        <div className="row end">
          <div style={{ maxWidth: "45%" }}>
            <Select
              label="Task"
              value={task}
              options={[
                ["", "All"],
                ...(tasks ?? []).map(
                  (each) => [each.task, `${each.task} (${count(each.episodes)})`] as const,
                ),
              ]}
              onChange={(to) => show({ task: to, group: null })}
            />
          </div>
          <Select
            label="Show"
            value={outcome}
            options={[
              ["", "All outcomes"],
              ["success", "Successes"],
              ["failure", "Failures"],
              ["unknown", "Unknown outcomes"],
            ]}
            onChange={(to) => show({ outcome: to })}
          />
          {query.group && (
            <button type="button" onClick={() => show({ group: null })}>
              Show all groups
            </button>
          )}
          <div className="push">
            {pages > 1 && (
              <Pager noun="page" at={page} total={pages} onChange={(to) => show({ page: to + 1 })} />
            )}
          </div>
        </div>
        <p className="muted small">
          Episodes are compared only within their group: one task, from a like first frame. Tick some to label
          or regroup them together.
        </p>
        <Loaded query={listed}>
          {() =>
            episodes.length ? (
              <div className="groups" aria-busy={listed.isPlaceholderData}>
                {[...groups].map(([key, own]) => (
                  <EpisodeGroup
                    key={key}
                    dataset={dataset}
                    episodes={own}
                    current={current?.episode_index}
                    ticked={ticked}
                    onPick={(episode) => set({ episode })}
                    onTick={(some, on) =>
                      setTicked([...ticked.filter((each) => !some.includes(each)), ...(on ? some : [])])
                    }
                    onLabel={label}
                  />
                ))}
              </div>
            ) : (
              <Empty title={outcome === "unknown" ? "Every outcome is known" : "No episode matches"}>
                <button type="button" onClick={() => show({ task: null, group: null, outcome: null })}>
                  Clear the filters
                </button>
              </Empty>
            )
          }
        </Loaded>
      </div>
      <aside className="stack" aria-label="Labels">
        <Failure error={error} />
        {current && (
          <Card
            title={
              several.length
                ? `${plural(several.length, "episode")} ticked`
                : `Episode ${current.episode_index}`
            }
            about={
              several.length
                ? numbersOf(several).join(", ")
                : `${plural(current.frames, "frame")} · ${current.file}`
            }
            actions={
              <>
                {saving && (
                  <span role="status" className="row" aria-label="Saving" aria-busy>
                    <Spinner />
                  </span>
                )}
                {several.length > 0 && (
                  <button type="button" className="small" onClick={() => setTicked([])}>
                    Untick all
                  </button>
                )}
              </>
            }
          >
            {!several.length && <Viewer dataset={dataset} episode={current} />}
            <Labels episodes={targets} nearby={episodes} onChange={change} />
          </Card>
        )}
        <Sheet dataset={dataset} />
      </aside>
    </div>
  );
}
