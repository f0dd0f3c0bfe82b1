import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp, Check, CircleHelp, X, Zap } from "lucide-react";
import { type KeyboardEvent, memo, useEffect, useEffectEvent, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { api } from "../api/client";
import type { operations } from "../api/schema";
import type { Trajectory } from "../api/types";
import { count, fixed, signed } from "../lib/format";
import { useSettled } from "../lib/hooks";

export type Filters = NonNullable<operations["list_trajectories"]["parameters"]["query"]>;
type Sort = NonNullable<Filters["sort"]>;

const PAGE = 100;
const ROW = 34;
const MAX_ROWS = 400_000; // A browser lays out nothing much taller.

const COLUMNS = [
  ["id", "#"],
  ["task", "Task"],
  ["iteration", "Iter."],
  ["success", "Success"],
  ["collided", "Collision"],
  ["steps", "Steps"],
  ["cost", "Cost"],
  ["reward", "Reward"],
] as const;

export const SORTS = COLUMNS.flatMap(([key]): Sort[] => [key, `-${key}`]);

export const pageOf = (run_id: string, filters: Filters, page: number) =>
  api.queryOptions(
    "get",
    "/api/runs/{run_id}/trajectories",
    { params: { path: { run_id }, query: { ...filters, offset: page * PAGE, limit: PAGE } } },
    { gcTime: 30_000 },
  );

export function Headings({ sort, onSort }: { sort: Sort; onSort: (sort: Sort) => void }) {
  return (
    <div className="line headings">
      {COLUMNS.map(([key, title]) => (
        <button
          key={key}
          type="button"
          title="Sort by this"
          aria-pressed={sort.endsWith(key)}
          onClick={() => onSort(sort === `-${key}` ? key : `-${key}`)}
        >
          {title}
          {sort === key && <ArrowUp />}
          {sort === `-${key}` && <ArrowDown />}
        </button>
      ))}
    </div>
  );
}

const Cells = memo(({ row }: { row: Trajectory }) => (
  <>
    <span className="muted">{row.id}</span>
    <span className="cut">{row.task}</span>
    <span>{row.iteration}</span>
    <span>
      {row.success === null ? (
        <CircleHelp className="muted" aria-label="unknown" />
      ) : row.success ? (
        <Check className="good" aria-label="success" />
      ) : (
        <X className="muted" aria-label="failure" />
      )}
    </span>
    <span>{row.collided && <Zap className="bad" aria-label="collision" />}</span>
    <span>{row.steps}</span>
    <span>{fixed(row.cost)}</span>
    <span>{signed(row.reward)}</span>
  </>
));

type Props = {
  run: string;
  filters: Filters;
  total: number;
  selected: number;
  /** Where the selected row was, to come back to. */
  startAt: number;
  onSelect: (id: number, index: number) => void;
};

/** Only the rows in view exist, and only their pages are fetched. */
export function TrajectoryList({ run, filters, total, selected, startAt, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const navigate = useNavigate();
  const length = Math.min(total, MAX_ROWS);
  const list = useVirtualizer({
    count: length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 8,
    initialOffset: ROW * Math.max(Math.min(startAt, length) - 5, 0),
  });
  const items = list.getVirtualItems();
  const near = [(items[0]?.index ?? 0) - PAGE / 2, (items.at(-1)?.index ?? 0) + PAGE / 2];
  const [from = 0, to = 0] = useSettled(
    near.map((index) => Math.floor(Math.min(Math.max(index, 0), length - 1) / PAGE)),
    40,
  );
  const pages = useQueries({
    queries: Array.from({ length: to - from + 1 }, (_, at) => pageOf(run, filters, from + at)),
  });
  const rowAt = (index: number) => pages[Math.floor(index / PAGE) - from]?.data?.items[index % PAGE];
  const failed = pages.find((page) => page.isError);

  // The keyboard may move to a row before its page has come.
  const [cursor, setCursor] = useState<number>();
  const wanted = cursor === undefined ? undefined : rowAt(cursor)?.id;
  const reach = useEffectEvent((id: number) => {
    if (id === selected) setCursor(undefined);
    else onSelect(id, cursor ?? 0);
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: it runs again once the selection has followed
  useEffect(() => void (wanted !== undefined && reach(wanted)), [wanted, selected]);

  const current = cursor ?? items.find(({ index }) => rowAt(index)?.id === selected)?.index;
  function pressed(event: KeyboardEvent) {
    if (event.key === "Enter") return void navigate(`/trajectories/${selected}`);
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, End: length, Home: -length };
    const move = moves[event.key as keyof typeof moves];
    if (!move) return;
    event.preventDefault();
    const index = Math.min(Math.max((current ?? list.range?.startIndex ?? 0) + move, 0), length - 1);
    setCursor(index);
    list.scrollToIndex(index);
  }

  return (
    <>
      <div
        ref={scroller}
        className="scroller"
        role="listbox"
        aria-label="Trajectories"
        aria-activedescendant={items.some(({ index }) => index === current) ? `row-${current}` : undefined}
        tabIndex={0}
        onKeyDown={pressed}
      >
        <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
          {items.map(({ index }) => {
            const row = rowAt(index);
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list takes the keys
              <div
                key={index}
                id={`row-${index}`}
                role="option"
                className="line"
                style={{ height: ROW }}
                aria-selected={index === current}
                aria-posinset={index + 1}
                aria-setsize={length}
                aria-busy={!row}
                aria-label={row ? undefined : "Loading"}
                onClick={() => setCursor(index)}
                onDoubleClick={() => row && navigate(`/trajectories/${row.id}`)}
              >
                {row && <Cells row={row} />}
              </div>
            );
          })}
        </div>
      </div>
      <p className="row foot muted small">
        {count(total)} {total === 1 ? "trajectory" : "trajectories"}
        {total > length && `. Filter to see past the first ${count(length)}`}
        {failed && (
          <button type="button" className="small push" onClick={() => failed.refetch()}>
            Some rows didn't load. Try again
          </button>
        )}
      </p>
    </>
  );
}
