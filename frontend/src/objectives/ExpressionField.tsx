import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  closeBrackets,
  snippetCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { Prec, Transaction } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  keymap,
  MatchDecorator,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import { api, FIXED } from "../api/client";
import type { Schemas } from "../api/types";
import { checkOf } from "./checks";
import type { Task } from "./draft";

const IDLE = 250;

const tokens = new MatchDecorator({
  regexp: /([a-z_]\w*(?=\s*\()|\b(?:and|or|not)\b)|([a-z_]\w*)|[\d.]+/gi,
  decoration: ([, call, name]) => Decoration.mark({ class: call ? "call" : name ? "keypoint" : "literal" }),
});

const highlighting = ViewPlugin.define(
  (view) => ({
    marks: tokens.createDeco(view),
    update(change: ViewUpdate) {
      this.marks = tokens.updateDeco(change, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

type Props = {
  label: string;
  text: string;
  kind: Schemas["Role"];
  task: Task;
  onChange: (text: string) => void;
};

/** It reports a change once the typing pauses, or the focus leaves. */
export function ExpressionField({ label, text, kind, task, onChange }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const fault = useQuery(checkOf(text, kind, task)).data?.fault;
  const functions = api.useQuery("get", "/api/functions", {}, FIXED).data?.items ?? [];

  const report = useEffectEvent((typed: string) => typed !== text && onChange(typed));
  const complete = useEffectEvent((context: CompletionContext) => {
    const word = context.matchBefore(/[a-z_]\w*/i);
    if (!word && !context.explicit) return null;
    const options: Completion[] = [
      ...task.keypoints.map((name) => ({ label: name, detail: "keypoint", boost: 1 })),
      ...functions.map(({ name, parameters, english }) =>
        snippetCompletion(`${name}(${parameters.map((each) => `#{${each}}`).join(", ")})#{}`, {
          label: name,
          displayLabel: `${name}(${parameters.join(", ")})`,
          detail: english,
        }),
      ),
      ...["and", "or", "not"].map((name) => ({ label: name })),
    ];
    return { from: word?.from ?? context.pos, options, validFor: /^\w*$/ };
  });

  useEffect(() => {
    let timer: number | undefined;
    const now = (view: EditorView) => {
      clearTimeout(timer);
      report(view.state.doc.toString());
    };
    const view = new EditorView({
      parent: host.current as HTMLElement,
      extensions: [
        history(),
        closeBrackets(),
        highlighting,
        autocompletion({ override: [(context) => complete(context)], icons: false }),
        Prec.highest(keymap.of([{ key: "Tab", run: acceptCompletion }])),
        keymap.of([{ key: "Enter", run: () => true }, ...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.domEventHandlers({ blur: (_, own) => now(own) }),
        EditorView.updateListener.of((change) => {
          if (!change.docChanged) return;
          clearTimeout(timer);
          timer = setTimeout(() => now(view), IDLE);
        }),
      ],
    });
    editor.current = view;
    return () => {
      view.destroy();
      clearTimeout(timer);
    };
  }, []);

  useEffect(() => {
    const view = editor.current;
    if (!view) return;
    view.contentDOM.ariaLabel = label;
    view.contentDOM.ariaInvalid = String(Boolean(fault));
    const shown = view.state.doc.toString();
    if (shown !== text && view.hasFocus) return; // More has been typed since.
    if (shown !== text) {
      const changes = { from: 0, to: shown.length, insert: text };
      view.dispatch({ changes, annotations: Transaction.addToHistory.of(false) });
    }
    const marked = fault
      ? [{ from: fault.start, to: fault.end, severity: "error" as const, message: fault.message }]
      : [];
    view.dispatch(setDiagnostics(view.state, marked));
  }, [label, text, fault]);

  return (
    <>
      <div ref={host} className="expression" />
      {fault && (
        <p role="alert" className="bad small">
          {fault.message.split(/\.? Choose from:/)[0]}. {/* Completion has the list. */}
        </p>
      )}
    </>
  );
}
