import { useState } from "react";
import type { Edit, Whole } from "./draft";

const keyOf = (name: string) => `draft of ${name}`;

const keepDraft = (draft: Whole) => localStorage.setItem(keyOf(draft.name), JSON.stringify(draft));

export const forgetDraft = (name: string) => localStorage.removeItem(keyOf(name));

/** Edits that aren't saved stay in the browser, through a reload. */
export function useDraft(saved: Whole) {
  const [edited, setEdited] = useState<Whole | null>(() =>
    JSON.parse(localStorage.getItem(keyOf(saved.name)) ?? "null"),
  );
  const differs = (draft: Whole) => JSON.stringify(draft) !== JSON.stringify(saved);
  const edit: Edit = (change) =>
    setEdited((old) => {
      const draft = structuredClone(old ?? saved);
      change(draft);
      if (differs(draft)) keepDraft(draft);
      else forgetDraft(saved.name);
      return draft;
    });
  const discard = () => {
    forgetDraft(saved.name);
    setEdited(null);
  };
  return { draft: edited ?? saved, dirty: edited !== null && differs(edited), edit, discard };
}
