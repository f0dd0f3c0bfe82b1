import { useEffect, useState } from "react";
import { Link } from "react-router";
import { api, queries } from "../api/client";
import type { Schemas } from "../api/types";
import { count, plural } from "../lib/format";
import { datasetPath } from "../lib/url";
import { Notice, Spinner } from "../ui/states";
import { Warnings } from "./Warnings";

type Work = Schemas["Import"];

const isGoing = ({ status }: Work) => status === "queued" || status === "running";

function Report({ work }: { work: Work }) {
  const { name, status, done, total, added } = work;
  useEffect(() => {
    if (status === "succeeded") void queries.invalidateQueries({ queryKey: ["get", "/api/datasets"] });
  }, [status]);
  if (status === "failed") {
    return (
      <Notice tone="bad">
        <b>{name} wasn't imported.</b> {work.error}
      </Notice>
    );
  }
  if (isGoing(work)) {
    const doing =
      status === "queued"
        ? "waiting its turn"
        : total
          ? `episode ${count(done)} of ${count(total)}`
          : "opening its files";
    return (
      <div className="stack tight">
        <p className="row">
          <Spinner /> Importing {name}: {doing}
        </p>
        <progress aria-label={`Importing ${name}`} value={done} max={total || 1} />
      </div>
    );
  }
  return (
    <>
      <div role="status">
        <Notice
          tone="good"
          action={
            <Link to={datasetPath(name)} style={{ flex: "none" }}>
              Open it
            </Link>
          }
        >
          {added
            ? `Added ${plural(added, "episode")} to ${name}.`
            : `${name} has all of these episodes already.`}
        </Notice>
      </div>
      <Warnings warnings={work.warnings} open />
    </>
  );
}

/** Those under way, whoever began them, and how the one begun here ended. */
export function Imports({ own }: { own?: string }) {
  const { data } = api.useQuery(
    "get",
    "/api/imports",
    { params: { query: { limit: 20 } } },
    { refetchInterval: ({ state }) => (state.data?.items.some(isGoing) ? 500 : 8000) },
  );
  const [seen] = useState(() => new Set<string>());
  for (const work of data?.items.filter(isGoing) ?? []) seen.add(work.id);
  return data?.items
    .filter(({ id }) => id === own || seen.has(id))
    .map((work) => <Report key={work.id} work={work} />);
}
