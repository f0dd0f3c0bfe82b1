import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, http, queries, refresh, result } from "../api/client";
import type { Schemas } from "../api/types";

export type Verdict = "agree" | "swap" | "discard";
type PairLabel = Schemas["PairLabel"];

/** A pair, and where it is in the queue. */
export type Queued = { at: number; ids: [number, number] };
type Judged = Queued & { replaced?: PairLabel };

const VERSUS = "/api/trajectories/{trajectory_id}/versus/{other_id}";

const between = (ids: [number, number]) => ({
  params: { path: { trajectory_id: Math.min(...ids), other_id: Math.max(...ids) } },
});

export const comparisonOf = (ids: [number, number]) => api.queryOptions("get", VERSUS, between(ids));

export function verdictOf({ label, better }: Schemas["Comparison"]): Verdict | undefined {
  if (label?.label.kind !== "pair") return undefined;
  return label.label.discard ? "discard" : label.label.chosen === better.id ? "agree" : "swap";
}

// Not from the cache, where a reply may be older than the last label.
const compare = (ids: [number, number]) => result(http.GET(VERSUS, between(ids)));

/** Verdicts and undos are sent one at a time, in the order of the keys. */
export function useJudge(goTo: (at: number) => void) {
  const done = useRef<Judged[]>([]);
  const [undoable, setUndoable] = useState(0);

  async function label(pair: Queued, verdict: Verdict) {
    const { better, worse, label: old } = await compare(pair.ids);
    const [chosen, rejected] = verdict === "swap" ? [worse.id, better.id] : [better.id, worse.id];
    const body = { kind: "pair", chosen, rejected, discard: verdict === "discard" } as const;
    await result(http.POST("/api/labels", { body }));
    done.current.push({ ...pair, replaced: old?.label as PairLabel | undefined });
  }

  async function undo() {
    const last = done.current.at(-1);
    if (!last) return;
    goTo(last.at);
    // Its label may have been replaced and restored since, under a new id.
    const label_id = (await compare(last.ids)).label?.id;
    if (last.replaced) await result(http.POST("/api/labels", { body: last.replaced }));
    else if (label_id)
      await result(http.DELETE("/api/labels/{label_id}", { params: { path: { label_id } } }));
    done.current.pop();
  }

  const [failure, setFailure] = useState<unknown>();
  const { mutate, isPending } = useMutation({
    scope: { id: "pair labels" },
    mutationFn: (asked: { pair: Queued; verdict: Verdict } | "undo") =>
      asked === "undo" ? undo() : label(asked.pair, asked.verdict),
    onMutate: () => setFailure(undefined),
    onError(error, asked) {
      setFailure(error);
      if (asked !== "undo") goTo(asked.pair.at);
    },
    onSettled() {
      setUndoable(done.current.length);
      if (queries.isMutating({ predicate: ({ options }) => options.scope?.id === "pair labels" }) === 1)
        void refresh();
    },
  });
  return {
    judge: (pair: Queued, verdict: Verdict) => mutate({ pair, verdict }),
    undo: () => mutate("undo"),
    canUndo: undoable > 0 || isPending,
    failure,
  };
}
