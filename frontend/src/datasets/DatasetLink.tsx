import { Link } from "react-router";
import { useDatasets } from "../api/hooks";
import { datasetPath } from "../lib/url";

/** Runs and policies outlive their dataset. */
export function DatasetLink({ id }: { id: string }) {
  const { data } = useDatasets();
  const name = data?.items.find((each) => each.dataset === id)?.name;
  if (name) return <Link to={datasetPath(name)}>{name}</Link>;
  return data ? "a deleted dataset" : "a dataset";
}
