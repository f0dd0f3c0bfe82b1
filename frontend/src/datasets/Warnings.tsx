import { plural } from "../lib/format";
import { Notice } from "../ui/states";

export function Warnings({ warnings, open }: { warnings: string[]; open?: boolean }) {
  if (!warnings.length) return null;
  return (
    <Notice tone="warn">
      <details open={open}>
        <summary>{plural(warnings.length, "warning")} from importing it</summary>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
        <ul className="warnings" tabIndex={0}>
          {[...new Set(warnings)].map((warning) => (
            <li key={warning}>{warning}</li>
          ))}
        </ul>
      </details>
    </Notice>
  );
}
