import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { api, refresh } from "../api/client";
import type { Schemas } from "../api/types";
import { Card } from "../ui/layout";
import { Failure, Spinner } from "../ui/states";
import { ofDataset, useDataset } from "./hooks";

export const listIn = (text: string) =>
  text
    .split(",")
    .map((each) => each.trim())
    .filter(Boolean);

type Props = { title: string; about: string; change: Schemas["LayoutChange"]; children: ReactNode };

/** A part of a dataset's layout, saved by itself. */
export function Setting({ title, about, change, children }: Props) {
  const dataset = useDataset();
  const save = api.useMutation("patch", "/api/datasets/{dataset}", { onSuccess: refresh });
  return (
    <Card title={title} about={about}>
      <form
        className="stack"
        onChange={() => save.isPending || save.reset()}
        onClickCapture={() => save.isSuccess && save.reset()}
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({ ...ofDataset(dataset), body: change });
        }}
      >
        {children}
        <Failure error={save.error} />
        <div className="row">
          <button type="submit" disabled={save.isPending}>
            {save.isPending && <Spinner />} Save
          </button>
          <span role="status" className="row tight good small">
            {save.isSuccess && (
              <>
                <Check /> Saved
              </>
            )}
          </span>
        </div>
      </form>
    </Card>
  );
}
