import { keepPreviousData } from "@tanstack/react-query";
import { api } from "../api/client";
import { pollFor } from "../api/hooks";
import type { Run } from "../api/types";
import { Card } from "../ui/layout";
import { Loaded } from "../ui/states";

const TONES = { done: "", running: "muted", retrying: "warn", failed: "bad" };

export function Log({ run }: { run: Run }) {
  const log = api.useQuery(
    "get",
    "/api/runs/{run_id}/log",
    { params: { path: { run_id: run.id }, query: { limit: 1000 } } },
    { refetchInterval: pollFor([run]), placeholderData: keepPreviousData },
  );
  return (
    <Card title="Log" about="The latest first.">
      <Loaded query={log}>
        {({ items }) => (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
          <ol className="log code" tabIndex={0} aria-label="Log">
            {items.map(({ time, iteration, level, message }) => (
              <li key={`${iteration} ${message}`} className={TONES[level]}>
                <span className="muted">
                  {time && new Date(time).toLocaleTimeString("en-GB")} #{iteration}
                </span>
                {message}
              </li>
            ))}
            {!items.length && <li className="muted">No worker has taken it up yet.</li>}
          </ol>
        )}
      </Loaded>
    </Card>
  );
}
