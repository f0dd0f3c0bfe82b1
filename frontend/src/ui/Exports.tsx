import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { send } from "../api/client";
import { Failure, Notice, Spinner } from "./states";

const FORMATS = [
  ["lerobot", "LeRobot 3.0", "Episodes, with their stages and rewards."],
  ["rlds", "RLDS pairs", "Chosen and rejected, for the official trainer."],
  ["csv", "CSV", "Outcomes and scores, for a spreadsheet."],
  ["parquet", "Parquet", "The same table."],
] as const;

function save(content: Blob, name: string) {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A plain link would save a refusal as if it were the file. Returns the export's notes. */
export async function download(url: string): Promise<string[]> {
  const response = await send(new Request(url));
  if (!response.ok) throw await response.json();
  const name = /filename="([^"]+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1];
  save(await response.blob(), name ?? "export");
  return JSON.parse(response.headers.get("grape-export") ?? "{}").notes ?? [];
}

export function Exports({ urlOf }: { urlOf: (format: string) => string }) {
  const saving = useMutation({ mutationFn: (format: string) => download(urlOf(format)) });
  return (
    <>
      <ul className="columns">
        {FORMATS.map(([format, name, about]) => (
          <li key={format} className="stack tight">
            <button type="button" disabled={saving.isPending} onClick={() => saving.mutate(format)}>
              {saving.isPending && saving.variables === format ? <Spinner /> : <Download />} {name}
            </button>
            <p className="muted small">{about}</p>
          </li>
        ))}
      </ul>
      <Failure error={saving.error} />
      {Boolean(saving.data?.length) && <Notice tone="warn">{saving.data?.join("\n")}</Notice>}
    </>
  );
}
