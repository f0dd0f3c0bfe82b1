import { useObjectives } from "../api/hooks";
import { Field } from "../ui/fields";

export function NameField({ name, onChange }: { name: string; onChange: (name: string) => void }) {
  const taken = useObjectives().data?.items.find((each) => each.name === name.trim());
  const hint = taken?.editable
    ? "This becomes its current version. The earlier ones are kept."
    : "That one is built in, or a file, so choose another name.";
  return (
    <Field label="Save it as" hint={taken && hint}>
      <input
        required
        pattern=".*\S.*"
        maxLength={100}
        value={name}
        onChange={(event) => onChange(event.target.value)}
      />
    </Field>
  );
}
