import { useMutation } from "@tanstack/react-query";
import { Download, Upload } from "lucide-react";
import { refresh, send } from "../api/client";
import type { Dataset, Schemas } from "../api/types";
import { plural } from "../lib/format";
import { withQuery } from "../lib/url";
import { download } from "../ui/Exports";
import { Card } from "../ui/layout";
import { Failure, Notice, Spinner } from "../ui/states";
import { FileButton } from "./FileButton";
import { exportUrl } from "./hooks";

async function labelFrom({ dataset }: Dataset, body: File): Promise<Schemas["Changed"]> {
  const headers = { "content-type": "application/octet-stream" };
  const response = await send(
    new Request(`/api/datasets/${dataset}/sheet`, { method: "POST", body, headers }),
  );
  if (!response.ok) throw await response.json();
  return response.json();
}

export function Sheet({ dataset }: { dataset: Dataset }) {
  const saving = useMutation({
    mutationFn: () => download(withQuery(exportUrl(dataset), { format: "csv" })),
  });
  const loading = useMutation({ mutationFn: (file: File) => labelFrom(dataset, file), onSuccess: refresh });
  return (
    <Card
      title="In a spreadsheet"
      about="A row for each episode or file, with any of success, instruction, task and group."
    >
      <div className="row wrap">
        <button type="button" disabled={saving.isPending} onClick={() => saving.mutate()}>
          {saving.isPending ? <Spinner /> : <Download />} Download CSV
        </button>
        <FileButton
          label="Upload CSV"
          takes={{ accept: ".csv,.tsv,.txt" }}
          disabled={loading.isPending}
          onChoose={([file]) => file && loading.mutate(file.input)}
        >
          {loading.isPending ? <Spinner /> : <Upload />}
        </FileButton>
      </div>
      <Failure error={saving.submittedAt > loading.submittedAt ? saving.error : loading.error} />
      {loading.data && (
        <div role="status">
          <Notice tone="good">The sheet changed {plural(loading.data.changed, "episode")}.</Notice>
        </div>
      )}
    </Card>
  );
}
