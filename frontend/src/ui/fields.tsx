import { ChevronLeft, ChevronRight, type LucideIcon } from "lucide-react";
import { type ComponentProps, cloneElement, type ReactElement, type ReactNode, useId, useState } from "react";
import { count } from "../lib/format";

type Option<Value> = readonly [value: Value, label: ReactNode];

export function Field(props: {
  label: string;
  hint?: string;
  children: ReactElement<ComponentProps<"input">>;
}) {
  const id = useId();
  return (
    <div className="field">
      <label className="label" htmlFor={id}>
        {props.label}
      </label>
      {cloneElement(props.children, { id, "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && (
        <p id={`${id}-hint`} className="muted small">
          {props.hint}
        </p>
      )}
    </div>
  );
}

type Chooser<Value> = {
  label: string;
  value: Value | null | undefined;
  options: readonly Option<Value>[];
  onChange: (value: Value) => void;
};

export function Select<Value extends string | number>(props: Chooser<Value | ""> & { hint?: string }) {
  const { label, hint, options, onChange } = props;
  const value = props.value ?? "";
  // A URL may name what isn't on offer, and the control must not pretend otherwise.
  const all: readonly Option<Value | "">[] = options.some(([own]) => own === value)
    ? options
    : [...options, [value, value]];
  return (
    <Field label={label} hint={hint}>
      <select value={value} onChange={(event) => onChange(all[event.target.selectedIndex]?.[0] ?? "")}>
        {all.map(([own, text]) => (
          <option key={own} value={own}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export const optionsOf = <Value extends string | number>(values: readonly Value[]) =>
  values.map((value): Option<Value> => [value, value]);

export function Choice<Value extends string>({ label, value, options, onChange }: Chooser<Value>) {
  return (
    <fieldset className="choice" aria-label={label}>
      {options.map(([own, text]) => (
        <button key={own} type="button" aria-pressed={own === value} onClick={() => onChange(own)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Check(props: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}) {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.target.checked)}
      />
      {props.children}
    </label>
  );
}

/** At least one stays chosen. */
export function Checks(props: {
  label: string;
  all: string[];
  chosen: string[];
  onChange: (to: string[]) => void;
}) {
  const { label, all, chosen, onChange } = props;
  const toggle = (name: string) => {
    const next = all.filter((each) => chosen.includes(each) !== (each === name));
    if (next.length) onChange(next);
  };
  return (
    <fieldset>
      <legend className="label">{label}</legend>
      <div className="row wrap" style={{ gap: "0 16px" }}>
        {all.map((name) => (
          <Check key={name} checked={chosen.includes(name)} onChange={() => toggle(name)}>
            {name}
          </Check>
        ))}
      </div>
    </fieldset>
  );
}

type Numeric = Omit<ComponentProps<"input">, "value" | "onChange"> & {
  value: number | undefined;
  onChange: (value: number | undefined) => void;
};

/** While it is typed in, it shows the text as typed. An empty field gives undefined. */
export function NumberInput({ value, onChange, ...rest }: Numeric) {
  const [typed, setTyped] = useState<string>();
  return (
    <input
      type="number"
      step="any"
      {...rest}
      value={typed ?? value ?? ""}
      onBlur={() => setTyped(undefined)}
      onChange={({ target }) => {
        setTyped(target.value);
        if (!target.validity.badInput) onChange(target.value ? target.valueAsNumber : undefined);
      }}
    />
  );
}

export function IconButton(props: { label: string; icon: LucideIcon } & ComponentProps<"button">) {
  const { label, icon: Icon, ...rest } = props;
  return (
    <button type="button" className="ghost icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function Pager(props: { noun: string; at: number; total: number; onChange: (at: number) => void }) {
  const { noun, at, total, onChange } = props;
  return (
    <div className="row tight">
      <IconButton
        label={`Previous ${noun}`}
        icon={ChevronLeft}
        disabled={at <= 0}
        onClick={() => onChange(at - 1)}
      />
      <span className="muted small number">
        {count(Math.min(at + 1, total))} of {count(total)}
      </span>
      <IconButton
        label={`Next ${noun}`}
        icon={ChevronRight}
        disabled={at >= total - 1}
        onClick={() => onChange(at + 1)}
      />
    </div>
  );
}
