import { useMutation } from "@tanstack/react-query";
import { FolderUp, Upload } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { http, refresh, result } from "../api/client";
import { percent } from "../lib/format";
import { useUrl } from "../lib/url";
import { Field } from "../ui/fields";
import { Card } from "../ui/layout";
import { Failure, Spinner } from "../ui/states";
import { FileButton } from "./FileButton";
import { Imports } from "./Imports";
import { type Chosen, dropped, packed } from "./packing";
import { upload } from "./upload";

type Source = { hub_id: string } | { files: Chosen[] | Promise<Chosen[]> };

const hubIdIn = (text: string) => text.trim().replace(/^https:\/\/huggingface\.co\/datasets\//, "");

export function Import() {
  const url = useUrl();
  const [name, setName] = useState("");
  const [hub, setHub] = useState("");
  const [over, setOver] = useState(false);
  const [sent, setSent] = useState<number>();
  const stop = useRef<AbortController>(null);
  const begin = useMutation({
    async mutationFn(source: Source) {
      const named = { name: name.trim() || undefined };
      setSent(undefined);
      url.set({ import: null });
      if ("hub_id" in source && !/^[\w.-]+\/[\w.-]+$/.test(source.hub_id))
        throw "A Hub id is written as owner/dataset.";
      if ("hub_id" in source) return result(http.POST("/api/datasets", { body: { ...source, ...named } }));
      stop.current = new AbortController();
      return upload({ ...(await packed(await source.files)), ...named }, setSent, stop.current.signal);
    },
    onSuccess: refresh,
  });
  const send = (source: Source) => begin.mutate(source, { onSuccess: ({ id }) => url.set({ import: id }) });
  const uploading = begin.isPending && "files" in begin.variables;
  useEffect(() => {
    if (!uploading) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [uploading]);
  const choosing = { disabled: begin.isPending, onChoose: (files: Chosen[]) => send({ files }) };

  return (
    <Card
      title="Import"
      about="LeRobot, RLDS, robomimic or LIBERO. Plain videos can be scored, but not trained on."
    >
      <Field label="Name" hint="Optional. Importing a folder again adds only its new episodes.">
        <input value={name} maxLength={200} onChange={(event) => setName(event.target.value)} />
      </Field>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: its buttons do the same */}
      <div
        className={`drop stack ${over ? "over" : ""}`}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(true);
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(false);
          if (!begin.isPending && event.dataTransfer.files.length)
            send({ files: dropped(event.dataTransfer) });
        }}
      >
        {uploading ? (
          <>
            <p className="row">
              <Spinner /> {sent === undefined ? "Packing the files…" : `Uploading: ${percent(sent)}`}
            </p>
            <progress aria-label="Uploading" value={sent ?? 0} />
            <button type="button" className="small" onClick={() => stop.current?.abort()}>
              Cancel
            </button>
          </>
        ) : (
          <>
            <p className="muted">Drop a folder, a ZIP or tar archive, an HDF5 file or videos here.</p>
            <div className="row">
              <FileButton label="Choose files" takes={{ multiple: true }} {...choosing}>
                <Upload />
              </FileButton>
              <FileButton label="Choose a folder" takes={{ webkitdirectory: "" }} {...choosing}>
                <FolderUp />
              </FileButton>
            </div>
          </>
        )}
      </div>
      <form
        className="row end"
        onSubmit={(event) => {
          event.preventDefault();
          send({ hub_id: hubIdIn(hub) });
        }}
      >
        <div className="grow">
          <Field label="Or a LeRobot dataset's Hub id">
            <input
              required
              placeholder="owner/dataset"
              value={hub}
              onChange={(event) => setHub(event.target.value)}
            />
          </Field>
        </div>
        <button type="submit" disabled={begin.isPending}>
          Import
        </button>
      </form>
      <Failure error={begin.error} />
      <Imports own={url.text("import")} />
    </Card>
  );
}
