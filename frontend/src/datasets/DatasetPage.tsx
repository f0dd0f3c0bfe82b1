import "./datasets.css";
import { Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, NavLink, Outlet, useNavigate, useParams } from "react-router";
import { api, queries, refresh } from "../api/client";
import type { Dataset } from "../api/types";
import { plural } from "../lib/format";
import { datasetPath, withQuery } from "../lib/url";
import { IconButton } from "../ui/fields";
import { Dialog, PageHeading } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { ofDataset } from "./hooks";
import { Outcomes } from "./Outcomes";
import { Warnings } from "./Warnings";

function Delete({ dataset, onClose }: { dataset: Dataset; onClose: () => void }) {
  const navigate = useNavigate();
  const remove = api.useMutation("delete", "/api/datasets/{dataset}", {
    async onSuccess() {
      await navigate("/datasets", { replace: true, flushSync: true });
      queries.removeQueries({ type: "inactive" }); // A new dataset may get its name.
      await refresh();
    },
  });
  return (
    <Dialog
      title={`Delete ${dataset.name}?`}
      confirm="Delete"
      progress={remove}
      onClose={onClose}
      onConfirm={() => remove.mutate(ofDataset(dataset))}
    >
      <p>
        Its {plural(dataset.total_episodes, "episode")} and your labels go, for good. Runs and policies that
        learned from it stay.
      </p>
    </Dialog>
  );
}

function Frame({ dataset }: { dataset: Dataset }) {
  const [deleting, setDeleting] = useState(false);
  const { name, format, total_episodes, total_frames, tasks, groups, layout, columns } = dataset;
  const [path, trainable] = [datasetPath(name), Boolean(layout.action?.length)];
  const sizes = [
    plural(total_episodes, "episode"),
    plural(total_frames, "frame"),
    plural(tasks, "task"),
    plural(groups, "group"),
  ];
  const setUp = (
    <Link to={`${path}/setup`} style={{ flex: "none" }}>
      Set it up
    </Link>
  );
  return (
    <>
      <PageHeading
        title={name}
        badges={<Outcomes {...dataset} />}
        about={[format, ...sizes].join(" · ")}
        actions={
          <>
            {trainable && (
              <Link to={withQuery("/runs/new", { dataset: dataset.dataset })} className="button primary">
                <Play /> Align on this dataset
              </Link>
            )}
            <IconButton label="Delete" icon={Trash2} onClick={() => setDeleting(true)} />
          </>
        }
      />
      <Warnings warnings={dataset.warnings} />
      {!trainable && (
        <Notice action={Object.keys(columns).length > 0 && setUp}>
          It has no actions, so it can be scored but not trained on.
        </Notice>
      )}
      {trainable && !layout.action_spec && (
        <Notice action={setUp}>Before a policy can learn from it, say what its actions mean.</Notice>
      )}
      <nav className="tabs" aria-label="This dataset">
        <NavLink to={path} end>
          Episodes
        </NavLink>
        <NavLink to={`${path}/setup`}>Set-up</NavLink>
        <NavLink to={`${path}/scores`}>Scores and export</NavLink>
      </nav>
      <Outlet context={dataset} />
      {deleting && <Delete dataset={dataset} onClose={() => setDeleting(false)} />}
    </>
  );
}

export function DatasetPage() {
  const { dataset = "" } = useParams();
  return (
    <Loaded query={api.useQuery("get", "/api/datasets/{dataset}", ofDataset({ dataset }))}>
      {(loaded) => <Frame key={loaded.dataset} dataset={loaded} />}
    </Loaded>
  );
}
