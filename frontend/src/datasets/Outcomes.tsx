import { Check, CircleHelp, X } from "lucide-react";
import type { Dataset } from "../api/types";
import { count } from "../lib/format";
import { Badge } from "../ui/badges";

export const OUTCOMES = [
  { success: true, name: "Success", key: "s", Icon: Check },
  { success: false, name: "Failure", key: "f", Icon: X },
  { success: null, name: "Unknown", key: "?", Icon: CircleHelp },
] as const;

export function Outcomes({ successes, failures, unknown }: Dataset) {
  return (
    <span className="row tight wrap">
      {successes > 0 && (
        <Badge tone="good">
          <Check /> {count(successes)} succeeded
        </Badge>
      )}
      {failures > 0 && (
        <Badge>
          <X /> {count(failures)} failed
        </Badge>
      )}
      {unknown > 0 && (
        <Badge tone="warn">
          <CircleHelp /> {count(unknown)} unknown
        </Badge>
      )}
    </span>
  );
}
