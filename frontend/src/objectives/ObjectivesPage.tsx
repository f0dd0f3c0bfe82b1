import "./objectives.css";
import { useState } from "react";
import { Link } from "react-router";
import { useObjectives, useSuites } from "../api/hooks";
import type { Suite } from "../api/types";
import { objectivePath } from "../lib/url";
import { Badge } from "../ui/badges";
import { Card, PageHeading } from "../ui/layout";
import { Loaded, together } from "../ui/states";
import { Generate } from "./Generate";

const KEY = "new prompt";

function NewObjective({ suites }: { suites: Suite[] }) {
  const [prompt, setPrompt] = useState(() => localStorage.getItem(KEY) ?? "");
  return (
    <Card title="New objective">
      <textarea
        aria-label="Prompt"
        placeholder="Keep the puck close to the table, and don't touch the vase."
        value={prompt}
        onChange={({ target }) => {
          setPrompt(target.value);
          localStorage.setItem(KEY, target.value);
        }}
      />
      <Generate
        name=""
        prompt={prompt}
        suites={suites}
        suite={suites[0] as Suite}
        hint="A language model turns it into stages and costs, which you can read and edit. Or start from one below."
        onWritten={() => localStorage.removeItem(KEY)}
      />
    </Card>
  );
}

export function ObjectivesPage() {
  return (
    <>
      <PageHeading
        title="Objectives"
        about="An objective says which of two attempts is the better one. A run trains the policy on that."
      />
      <Loaded query={together(useObjectives(), useSuites())}>
        {([objectives, suites]) => (
          <>
            <NewObjective suites={suites.items} />
            <ul className="shelf">
              {objectives.items.map(({ name, prompt, error, editable }) => (
                <li key={name}>
                  <Link to={objectivePath(name)} className="card stack tight">
                    <div className="row">
                      <h2 className="grow">{name}</h2>
                      {editable && <Badge tone="accent">yours</Badge>}
                    </div>
                    <p className={error ? "bad" : "muted"}>{error ?? prompt}</p>
                  </Link>
                </li>
              ))}
            </ul>
          </>
        )}
      </Loaded>
    </>
  );
}
