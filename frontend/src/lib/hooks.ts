import { useEffect, useEffectEvent, useState } from "react";

const TYPING =
  "input:not([type=range], [type=checkbox], [type=radio]), textarea, select, [contenteditable], dialog";
const OWN_KEYS: Record<string, string> = {
  " ": "button, input, summary",
  ArrowLeft: "input",
  ArrowRight: "input",
};

/** Single keys, anywhere on the page but in a control that has its own use for them. */
export function useHotkeys(actions: Record<string, () => void>) {
  const pressed = useEffectEvent((event: KeyboardEvent) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const target = event.target as Element;
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[key]) return;
    if (target.closest(TYPING) || target.closest(OWN_KEYS[key] ?? TYPING)) return;
    event.preventDefault();
    if (!(event.repeat && /^[a-z ]$/.test(key))) actions[key]();
  });
  useEffect(() => {
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
}

/** The value, once it has stayed the same for a while. */
export function useSettled<Value>(value: Value, milliseconds: number): Value {
  const text = JSON.stringify(value);
  const [settled, setSettled] = useState(value);
  const settle = useEffectEvent((_: string) => setSettled(value));
  useEffect(() => {
    const timer = setTimeout(() => settle(text), milliseconds);
    return () => clearTimeout(timer);
  }, [text, milliseconds]);
  return settled;
}
