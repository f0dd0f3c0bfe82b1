import "./datasets.css";
import { Link } from "react-router";
import { useDatasets } from "../api/hooks";
import type { Dataset } from "../api/types";
import { count, moment } from "../lib/format";
import { datasetPath } from "../lib/url";
import { PageHeading } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { Import } from "./Import";
import { Outcomes } from "./Outcomes";

function Table({ datasets }: { datasets: Dataset[] }) {
  return (
    <table>
      <thead>
        <tr>
          <th>Dataset</th>
          <th className="number">Episodes</th>
          <th className="number">Groups</th>
          <th>Outcomes</th>
        </tr>
      </thead>
      <tbody>
        {datasets
          .toSorted((a, b) => b.imported_at.localeCompare(a.imported_at))
          .map((each) => (
            <tr key={each.dataset}>
              <th scope="row">
                <Link to={datasetPath(each.name)} style={{ overflowWrap: "anywhere" }}>
                  {each.name}
                </Link>
                <p className="muted small" style={{ fontWeight: 400 }}>
                  {each.format} · {moment(each.imported_at)}
                </p>
              </th>
              <td className="number">{count(each.total_episodes)}</td>
              <td className="number">{count(each.groups)}</td>
              <td>
                <Outcomes {...each} />
              </td>
            </tr>
          ))}
      </tbody>
    </table>
  );
}

export function DatasetsPage() {
  return (
    <>
      <PageHeading
        title="Datasets"
        about="Your own robot's recordings, to label, score and align a policy on, with no simulator."
      />
      <div className="split">
        <div className="card">
          <Loaded query={useDatasets()}>
            {({ items }) =>
              items.length ? (
                <Table datasets={items} />
              ) : (
                <Empty title="No datasets yet">
                  <p>
                    Record several attempts at each scene, failures too: a policy learns from which of two
                    went better. Import them here, say which succeeded, and align on them.
                  </p>
                </Empty>
              )
            }
          </Loaded>
        </div>
        <Import />
      </div>
    </>
  );
}
