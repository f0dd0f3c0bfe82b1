import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { count, sentence } from "../lib/format";
import { useUrl } from "../lib/url";
import { InStep } from "../player/Transport";
import { Tile } from "../trajectories/Tile";

import { Choice, Pager } from "../ui/fields";
import { Card } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

const PAGE = 8;
const CHANGES = ["fixed", "broken", "same"] as const;

function SideBySide({ start, names }: { start: Schemas["PairedStart"]; names: [string, string] }) {
  const both = [start.before, start.after];
  return (
    <InStep attempts={both}>
      {(clock) => (
        <ol className="group sides">
          {both.map((attempt, side) => (
            <li key={names[side]}>
              <Tile attempt={attempt} clock={clock} title={names[side]} first={side === 1} />
            </li>
          ))}
        </ol>
      )}
    </InStep>
  );
}

export function Starts({
  id,
  names,
  collisions,
}: {
  id: string;
  names: [string, string];
  collisions: boolean;
}) {
  const url = useUrl();
  const measure = url.oneOf("measure", ["success", "collision"]) ?? "success";
  const named = url.oneOf("change", CHANGES);
  const ask = (change: (typeof CHANGES)[number], offset: number, limit: number) => ({
    params: { path: { run_id: id }, query: { measure, change, offset, limit } },
  });
  const counts = api.useQuery("get", "/api/runs/{run_id}/starts", ask("fixed", 0, 1)).data;
  const change = named ?? CHANGES.find((each) => counts?.[each]) ?? "fixed";
  const at = Math.max((url.whole("start") ?? 1) - 1, 0);
  const offset = at - (at % PAGE);
  const starts = api.useQuery("get", "/api/runs/{run_id}/starts", ask(change, offset, PAGE));
  const goTo = (to: number) => url.set({ start: to + 1 });

  return (
    <Card
      title="Start by start"
      about={`Both policies met the same scenes.${measure === "collision" ? " Those with no obstacle are left out." : ""}`}
      actions={
        <>
          {collisions && (
            <Choice
              label="What changed"
              value={measure}
              options={[
                ["success", "Success"],
                ["collision", "Collisions"],
              ]}
              onChange={(to) => url.set({ measure: to, start: null })}
            />
          )}
          <Choice
            label="How it changed"
            value={change}
            options={CHANGES.map((each) => [
              each,
              `${sentence(each)} ${counts ? count(counts[each] ?? 0) : ""}`,
            ])}
            onChange={(to) => url.set({ change: to, start: null })}
          />
        </>
      }
    >
      <Loaded query={starts}>
        {({ items, total }) => {
          const start = items[at - offset];
          if (!start)
            return (
              <Empty
                title={
                  total ? "There is no such start" : `No start is ${change === "same" ? "the same" : change}`
                }
              />
            );
          return (
            <div className="starts">
              <div className="stack tight">
                <ol>
                  {items.map(({ before }, index) => (
                    <li key={before.id}>
                      <button
                        type="button"
                        className="pick"
                        aria-current={offset + index === at}
                        onClick={() => goTo(offset + index)}
                      >
                        <span className="cut grow">{sentence(before.instruction)}</span>
                        <span className="muted small">{before.task}</span>
                      </button>
                    </li>
                  ))}
                </ol>
                <Pager noun="start" at={at} total={total} onChange={goTo} />
              </div>
              <div className="stack">
                <SideBySide start={start} names={names} />
              </div>
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}
