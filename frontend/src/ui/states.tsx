import { CircleAlert, Info, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { codeOf, messageOf } from "../api/client";

export type Tone = "plain" | "good" | "bad" | "warn" | "accent";

export const Spinner = () => <LoaderCircle className="spin" />;

export function Loading({ children = "Loading…" }: { children?: ReactNode }) {
  return (
    <div className="empty" role="status" aria-busy>
      <Spinner />
      {children}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Notice(props: { tone?: Tone; action?: ReactNode; children: ReactNode }) {
  const { tone = "plain", action, children } = props;
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {tone === "bad" || tone === "warn" ? <CircleAlert /> : <Info />}
      <div>{children}</div>
      {action}
    </div>
  );
}

/** Nothing, without an error. */
export const Failure = ({ error }: { error: unknown }) =>
  error ? <Notice tone="bad">{messageOf(error)}</Notice> : null;

type Query<Data> = { data: Data | undefined; error: unknown; refetch: () => unknown };

/** Several queries as one, which has data once they all do. */
export function together<All extends unknown[]>(...all: { [At in keyof All]: Query<All[At]> }): Query<All> {
  return {
    data: all.every((each) => each.data !== undefined) ? (all.map((each) => each.data) as All) : undefined,
    error: all.find((each) => each.error)?.error,
    refetch: () => all.map((each) => each.refetch()),
  };
}

/** What was loaded stays through a later failure, unless it is gone. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}) {
  const gone = codeOf(query.error) === "not_found";
  if (query.data !== undefined && !gone) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <div role="alert">
      <Empty title={gone ? "Not found" : "This couldn't be loaded"}>
        <p>{messageOf(query.error)}</p>
        {gone ? (
          <Link to="/">Go to the latest run</Link>
        ) : (
          <button type="button" onClick={() => query.refetch()}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}
