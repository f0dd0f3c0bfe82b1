import "./objectives.css";
import { Play } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { api, refresh } from "../api/client";
import { useObjectives, useSuites } from "../api/hooks";
import type { Schemas, Suite } from "../api/types";
import { objectivePath, useUrl, withQuery } from "../lib/url";
import { Badge } from "../ui/badges";
import { Dialog, PageHeading } from "../ui/layout";
import { Failure, Loaded, together } from "../ui/states";
import { suiteFor, wholeOf } from "./draft";
import { Editor } from "./Editor";
import { NameField } from "./NameField";
import { forgetDraft, useDraft } from "./useDraft";
import { Versions } from "./Versions";

type Props = { versions: Schemas["Dated"][]; editable: boolean; suites: Suite[] };

function Objective({ versions, editable, suites }: Props) {
  const [url, navigate] = [useUrl(), useNavigate()];
  const { name: reference = "" } = useParams(); // Its name or, if only a run has it, its version.
  const current = versions[0] as Schemas["Dated"];
  const saved = wholeOf(current);
  const drafting = useDraft(saved);
  const { draft, dirty, edit, discard } = drafting;
  const suite =
    suites.find((each) => each.name === url.text("suite")) ?? suiteFor(saved, suites) ?? (suites[0] as Suite);
  const [saveAs, setSaveAs] = useState(editable ? saved.name : `my ${saved.name}`);
  const [naming, setNaming] = useState<"save" | "launch">();
  const [discarding, setDiscarding] = useState(false);
  const kept = { suite: url.text("suite"), task: url.text("task"), run: url.text("run") };
  const launchPath = (objective: string) => withQuery("/runs/new", { objective, suite: suite.name });

  const saving = api.useMutation("post", "/api/objectives");
  async function save(then: "save" | "launch") {
    const asked = { params: { query: { suite: suite.name } }, body: { ...draft, name: saveAs } };
    const { name } = (await saving.mutateAsync(asked).catch(() => null)) ?? {};
    if (!name) return;
    forgetDraft(name);
    await refresh();
    discard();
    if (then === "launch") void navigate(launchPath(name));
    else if (name !== saved.name) void navigate(withQuery(objectivePath(name), kept));
  }
  const begin = (then: "save" | "launch") => (editable ? save(then) : setNaming(then));
  const history = url.text("tab") === "versions";

  return (
    <>
      <PageHeading
        title={saved.name}
        badges={
          <>
            <Badge>{editable ? `version ${current.version}` : "read-only: edits are saved as a copy"}</Badge>
            {dirty && <Badge tone="warn">Unsaved edits</Badge>}
          </>
        }
        actions={
          <>
            {dirty && (
              <button type="button" className="ghost" onClick={() => setDiscarding(true)}>
                Discard edits
              </button>
            )}
            <button type="button" disabled={!dirty || saving.isPending} onClick={() => begin("save")}>
              {editable ? "Save" : "Save as…"}
            </button>
            <button
              type="button"
              className="primary"
              onClick={() => (dirty ? begin("launch") : navigate(launchPath(reference)))}
            >
              <Play /> {dirty ? "Save and run…" : "Run it…"}
            </button>
          </>
        }
      />
      {!naming && <Failure error={saving.error} />}
      <nav className="tabs" aria-label="This objective">
        <Link to={withQuery("", kept)} aria-current={history ? undefined : "page"}>
          Edit
        </Link>
        <Link to={withQuery("", { ...kept, tab: "versions" })} aria-current={history ? "page" : undefined}>
          Versions ({versions.length})
        </Link>
      </nav>
      {history ? (
        <Versions
          versions={versions}
          unsaved={dirty ? draft : undefined}
          onRestore={(old) => {
            edit((own) => Object.assign(own, old));
            url.set({ tab: null, to: null, from: null });
          }}
        />
      ) : (
        <Editor
          {...drafting}
          saved={saved}
          version={current.version}
          saveAs={saveAs}
          suites={suites}
          suite={suite}
        />
      )}
      {discarding && (
        <Dialog
          title="Discard your edits?"
          confirm="Discard"
          onClose={() => setDiscarding(false)}
          onConfirm={() => {
            discard();
            setDiscarding(false);
          }}
        >
          <p>The editor goes back to the saved version.</p>
        </Dialog>
      )}
      {naming && (
        <Dialog
          title="Save your own version"
          confirm="Save"
          progress={saving}
          onClose={() => setNaming(undefined)}
          onConfirm={() => save(naming)}
        >
          <NameField name={saveAs} onChange={setSaveAs} />
        </Dialog>
      )}
    </>
  );
}

export function ObjectivePage() {
  const { name = "" } = useParams();
  const params = { path: { objective: name }, query: { limit: 1000 } };
  const versions = api.useQuery("get", "/api/objectives/{objective}/versions", { params });
  return (
    <Loaded query={together(versions, useObjectives(), useSuites())}>
      {([{ items }, listed, suites]) => (
        <Objective
          key={name}
          versions={items}
          editable={listed.items.find((each) => each.name === items[0]?.name)?.editable ?? true}
          suites={suites.items}
        />
      )}
    </Loaded>
  );
}
