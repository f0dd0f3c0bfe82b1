import { type ReactNode, useRef } from "react";
import { type Chosen, picked } from "./packing";

type Props = {
  label: string;
  takes: { accept: string } | { multiple: true } | { webkitdirectory: "" };
  disabled: boolean;
  onChoose: (files: Chosen[]) => void;
  children: ReactNode;
};

export function FileButton({ label, takes, disabled, onChoose, children }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" disabled={disabled} onClick={() => input.current?.click()}>
        {children} {label}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        {...takes}
        onChange={({ target }) => {
          const files = picked(target.files);
          target.value = ""; // Or the same file, once mended, couldn't be chosen again.
          if (files.length) onChoose(files);
        }}
      />
    </>
  );
}
