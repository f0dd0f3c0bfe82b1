import { keepPreviousData, useQueries } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "../api/client";
import { rankedIterations, useRuns } from "../api/hooks";
import type { Run, Suite } from "../api/types";
import { useUrl } from "../lib/url";
import { checkOf } from "./checks";
import { covered, expressionsFor, type Task, type Whole } from "./draft";
import { successComesFirst } from "./Plan";

const RECENT = 50;
const AMPLE = 250; // Attempts. A run with fewer is the default only if none has more.

function attemptsOf(run: Run): number {
  const { tasks = [], groups = 0, group_size = 0 } = run.config;
  return rankedIterations(run) * tasks.length * groups * group_size;
}

/** Whether the task's part of the draft has a fault, or undefined until that is known. */
function useFaulty(draft: Whole, task: Task): boolean | undefined {
  const distinct = new Map(expressionsFor(draft, task).map((each) => [each.join(), each]));
  const checks = useQueries({
    queries: [...distinct.values()].map(([text, role]) => checkOf(text, role, task)),
  });
  if (!successComesFirst(draft) || checks.some((check) => check.data?.fault)) return true;
  return checks.some((check) => check.isPending) ? undefined : false;
}

export function usePreview(draft: Whole, version: string, suite: Suite, task: Task) {
  const url = useUrl();
  const recent = useRuns(RECENT);
  const shares = (run: Run) =>
    (!run.dataset || run.id === url.text("run")) &&
    covered(draft, suite).some(({ name }) => run.config.tasks?.includes(name));
  const alike = recent.data?.items.filter(shares) ?? [];
  const runs = alike.filter(rankedIterations);
  const most = Math.max(...runs.map(attemptsOf));
  const ample = runs.filter((each) => attemptsOf(each) >= Math.min(most, AMPLE));
  const run =
    runs.find((each) => each.id === url.text("run")) ??
    ample.find((each) => each.objective === draft.name) ??
    ample[0];
  const against = url.text("against") === "saved" ? version : run?.objective_version;
  const faulty = useFaulty(draft, task);

  // One request at a time: a drag sends its latest value as each reply comes.
  const wanted = JSON.stringify({ ...draft, name: "draft", prompt: "-" });
  const [asked, setAsked] = useState<string>();
  const preview = api.useQuery(
    "post",
    "/api/runs/{run_id}/preview",
    {
      params: { path: { run_id: run?.id ?? "" } },
      body: { objective: JSON.parse(asked ?? "null"), against },
    },
    { enabled: Boolean(run && asked), placeholderData: keepPreviousData, gcTime: 10_000 },
  );
  const ready = faulty === false && !preview.isFetching;
  useEffect(() => void (ready && setAsked(wanted)), [ready, wanted]);

  const behind = asked !== wanted || preview.isPlaceholderData;
  return { recent, alike, runs, run, preview, faulty, behind };
}
