import { Link } from "react-router";
import { api } from "../api/client";
import { useObjectives } from "../api/hooks";
import type { Dataset, Schemas } from "../api/types";
import { fixed, signed } from "../lib/format";
import { datasetPath, useUrl, withQuery } from "../lib/url";
import { Outcome } from "../ui/badges";
import { Exports } from "../ui/Exports";
import { optionsOf, Pager, Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { Failure, Loading, Notice } from "../ui/states";
import { exportUrl, useDataset } from "./hooks";

const GROUPS = 10;

function Ranking({ dataset, scored }: { dataset: Dataset; scored: Schemas["ScoredEpisode"][] }) {
  const groups = Map.groupBy(scored, (each) => each.start);
  return (
    <table className="ranking">
      <thead>
        <tr>
          <th>Group</th>
          <th>Episode</th>
          <th>Outcome</th>
          <th>Stages finished</th>
          <th className="number">Steps</th>
          <th className="number">Cost</th>
          <th className="number">Reward</th>
        </tr>
      </thead>
      {[...groups].map(([start, own]) => (
        <tbody key={start}>
          {own
            .toSorted((a, b) => b.reward - a.reward)
            .map((each, at) => (
              <tr key={each.episode}>
                {at === 0 && (
                  <th scope="rowgroup" rowSpan={own.length} className="scored">
                    {each.group} <p className="muted small">{each.task}</p>
                  </th>
                )}
                <td>
                  <Link
                    to={withQuery(datasetPath(dataset.name), {
                      task: each.task,
                      group: each.group,
                      episode: each.episode,
                    })}
                  >
                    Episode {each.episode}
                  </Link>
                </td>
                <td>
                  <span className="row tight wrap">
                    <Outcome {...each} />
                  </span>
                </td>
                <td>
                  {each.stages
                    .filter((stage) => stage.finished)
                    .map((stage) => stage.name)
                    .join(", ") || "–"}
                </td>
                <td className="number">{each.steps}</td>
                <td className="number">{fixed(each.stages.reduce((sum, stage) => sum + stage.cost, 0))}</td>
                <td className="number">
                  <b>{signed(each.reward)}</b>
                </td>
              </tr>
            ))}
        </tbody>
      ))}
    </table>
  );
}

export function Scores() {
  const [dataset, url, objectives] = [useDataset(), useUrl(), useObjectives().data?.items ?? []];
  const objective = url.text("objective") ?? "completion";
  const page = Math.max((url.whole("page") ?? 1) - 1, 0);
  const { data, error } = api.useQuery("post", "/api/datasets/{dataset}/scores", {
    params: { path: { dataset: dataset.dataset }, query: { offset: page * GROUPS, limit: GROUPS } },
    body: { objective },
  });
  const [pages, used] = [Math.ceil((data?.total ?? 0) / GROUPS), data?.items[0]?.objective];
  return (
    <>
      <div className="row">
        <Select
          label="Objective"
          value={objective}
          options={optionsOf(objectives.map((each) => each.name))}
          onChange={(to) => url.set({ objective: to, page: null })}
        />
      </div>
      <Card title="Export" about="With your labels, and scored under this objective.">
        <Exports key={objective} urlOf={(format) => withQuery(exportUrl(dataset), { format, objective })} />
      </Card>
      <Card
        title="Scores"
        about="A reward compares only within its group. A run adds R_self, which needs a policy."
        actions={
          (pages > 1 || page > 0) && (
            <Pager noun="page" at={page} total={pages} onChange={(to) => url.set({ page: to + 1 })} />
          )
        }
      >
        {used?.startsWith("completion-by-") && used !== objective && (
          <Notice>
            The recordings lack what {objective} measures, so these scores are under {used}. Name keypoints in
            Set-up to measure more.
          </Notice>
        )}
        <Failure error={error} />
        {data ? <Ranking dataset={dataset} scored={data.items} /> : !error && <Loading />}
      </Card>
    </>
  );
}
