import { structuredPatch } from "diff";
import { Download, History } from "lucide-react";
import type { Schemas } from "../api/types";
import { moment } from "../lib/format";
import { useUrl } from "../lib/url";
import { Badge } from "../ui/badges";
import { Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { asYaml, type Whole, wholeOf } from "./draft";

type Props = { versions: Schemas["Dated"][]; unsaved?: Whole; onRestore: (objective: Whole) => void };

function Diff({ from, to }: { from: string; to: string }) {
  const hunks = structuredPatch("", "", from, to, "", "", { context: 6 }).hunks;
  const marked = hunks.length
    ? hunks.flatMap((hunk) => [...(hunk.newStart > 1 ? [" ⋯"] : []), ...hunk.lines])
    : to.split("\n").map((line) => ` ${line}`);
  const lines = marked.map(
    (line) =>
      ({ text: line.slice(1), Tag: line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span" }) as const,
  );
  return (
    <pre className="code diff">
      {lines.map(({ text, Tag }, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has nothing else to go by
        <Tag key={at}>{text}</Tag>
      ))}
    </pre>
  );
}

export function Versions({ versions, unsaved, onRestore }: Props) {
  const url = useUrl();
  const all = [
    ...(unsaved ? [{ id: "unsaved", when: "in this browser", content: unsaved }] : []),
    ...versions.map((each) => ({
      id: each.version,
      when: each.saved_at ? moment(each.saved_at) : "from a file or a run",
      content: wholeOf(each),
    })),
  ];
  const at = Math.max(
    all.findIndex((each) => each.id === url.text("to")),
    0,
  );
  const to = all[at] as (typeof all)[number];
  const from = all.find((each) => each.id === url.text("from")) ?? all[at + 1] ?? to;
  const text = asYaml(to.content);
  return (
    <div className="versions">
      <Card title="Versions" about="Each save makes one, and none is ever changed.">
        <ol>
          {all.map(({ id, when }) => (
            <li key={id}>
              <button
                type="button"
                className="pick"
                aria-current={id === to.id}
                onClick={() => url.set({ to: id, from: null })}
              >
                <span className="grow">
                  <code>{id}</code>
                  <br />
                  <span className="muted small">{when}</span>
                </span>
                {id === versions[0]?.version && <Badge tone="accent">current</Badge>}
              </button>
            </li>
          ))}
        </ol>
      </Card>
      <section className="card stack" aria-label="Changes">
        <div className="row end">
          <Select
            label="Changes since"
            value={from.id}
            options={all.map(({ id, when }) => [
              id,
              id === to.id ? "nothing: show it whole" : `${id} · ${when}`,
            ])}
            onChange={(id) => url.set({ from: id })}
          />
          <a
            className="button push"
            download={`${to.content.name}.yaml`}
            href={`data:application/yaml,${encodeURIComponent(text.toWellFormed())}`}
          >
            <Download /> YAML
          </a>
          {at > 0 && (
            <button type="button" disabled={Boolean(unsaved)} onClick={() => onRestore(to.content)}>
              <History /> {unsaved ? "Save or discard your edits to restore it" : "Restore in the editor"}
            </button>
          )}
        </div>
        <Diff from={asYaml(from.content)} to={text} />
      </section>
    </div>
  );
}
