import "./trajectories.css";
import { useQuery } from "@tanstack/react-query";
import { useGroup } from "../api/hooks";
import { sentence } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { useUrl } from "../lib/url";
import { useRun } from "../runs/RunPage";
import { Check, Field, NumberInput, optionsOf, Select } from "../ui/fields";
import { Card } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";
import { Group } from "./Group";
import { TermsLegend } from "./RewardSplit";
import { type Filters, Headings, pageOf, SORTS, TrajectoryList } from "./TrajectoryList";

const FILTERS = ["task", "iteration", "outcome", "collision", "min_cost", "max_cost"];

function SelectedGroup({ id }: { id: number }) {
  const url = useUrl();
  const raw = url.text("view") === "policy";
  return (
    <Loaded query={useGroup(useSettled(id, 120))}>
      {({ attempts, attempts: [first] }) => (
        <Card
          title={`“${sentence(first?.instruction ?? "")}”`}
          about={`Iteration ${first?.iteration}: ${attempts.length} ${first?.episode == null ? "attempts from one start" : `episodes of one ${first.split === "held-out" ? "held-out " : ""}group`}, ${first?.rank ? "the best first" : "not ranked yet"}.`}
          actions={
            first?.episode == null && (
              <Check checked={raw} onChange={(on) => url.set({ view: on ? "policy" : null })}>
                Policy's view
              </Check>
            )
          }
        >
          <Group attempts={attempts} across={attempts.length > 6 ? 4 : 3} sharp={!raw} current={id} />
          <TermsLegend />
          {attempts.some((each) => each.success === null) && (
            <p className="muted small">An unknown outcome is not counted as a failure.</p>
          )}
        </Card>
      )}
    </Loaded>
  );
}

export function TrajectoriesPage() {
  const run = useRun();
  const url = useUrl();
  const outcome = url.oneOf("outcome", ["success", "failure"]);
  const collision = url.oneOf("collision", ["yes", "no"]);
  const sort = url.oneOf("sort", SORTS) ?? "id";
  const filters: Filters = {
    task: url.text("task"),
    iteration: url.whole("iteration"),
    success: outcome && outcome === "success",
    collided: collision && collision === "yes",
    min_cost: url.number("min_cost"),
    max_cost: url.number("max_cost"),
    sort,
  };
  const first = useQuery(pageOf(run.id, filters, 0));
  const selected = url.whole("selected") ?? first.data?.items[0]?.id;
  const filter = (name: string) => (value: string | number | undefined) =>
    url.set({ [name]: value, row: null, selected: null });
  const iterations = Array.from(
    { length: run.progress?.iteration ?? run.iterations.length },
    (_, at) => at + 1,
  );
  const none = FILTERS.some(url.text) ? (
    <Empty title="No attempt matches">
      <button type="button" onClick={() => url.set(Object.fromEntries(FILTERS.map((name) => [name, null])))}>
        Clear the filters
      </button>
    </Empty>
  ) : (
    <Empty title="No attempts yet">
      {run.dataset
        ? "They appear once the recordings are read."
        : "They appear as each task's sampling ends."}
    </Empty>
  );

  return (
    <div className="browser">
      <section className="card listing" aria-label="All attempts">
        <div className="filters">
          <Select
            label="Task"
            value={filters.task}
            options={[["", "All"], ...optionsOf(run.config.tasks ?? [])]}
            onChange={filter("task")}
          />
          <Select
            label="Iteration"
            value={filters.iteration}
            options={[["", "All"], ...optionsOf(iterations)]}
            onChange={filter("iteration")}
          />
          <Field label="Cost from">
            <NumberInput value={filters.min_cost ?? undefined} onChange={filter("min_cost")} />
          </Field>
          <Select
            label="Outcome"
            value={outcome}
            options={[
              ["", "All"],
              ["success", "Success"],
              ["failure", "Failure"],
            ]}
            onChange={filter("outcome")}
          />
          <Select
            label="Collision"
            value={collision}
            options={[
              ["", "All"],
              ["yes", "Collided"],
              ["no", "Stayed clear"],
            ]}
            onChange={filter("collision")}
          />
          <Field label="Cost up to">
            <NumberInput value={filters.max_cost ?? undefined} onChange={filter("max_cost")} />
          </Field>
        </div>
        <Headings sort={sort} onSort={filter("sort")} />
        <Loaded query={first}>
          {({ total }) =>
            total && selected ? (
              <TrajectoryList
                key={JSON.stringify(filters)}
                run={run.id}
                filters={filters}
                total={total}
                selected={selected}
                startAt={url.whole("row") ?? 0}
                onSelect={(id, row) => url.set({ row, selected: id })}
              />
            ) : (
              none
            )
          }
        </Loaded>
      </section>
      {selected && <SelectedGroup id={selected} />}
    </div>
  );
}
