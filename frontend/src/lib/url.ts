import { useCallback } from "react";
import { useNavigate, useSearchParams } from "react-router";

export type Changes = Record<string, string | number | null | undefined>;

/** A view's state, kept in its URL. An empty value drops its parameter. */
export function useUrl() {
  const [params] = useSearchParams();
  const navigate = useNavigate();
  const set = useCallback(
    (changes: Changes) => {
      const next = new URLSearchParams(location.search); // Two changes may come before one render.
      for (const [name, value] of Object.entries(changes)) {
        if (value == null || value === "") next.delete(name);
        else next.set(name, String(value));
      }
      // At once, or a quick second key would act on the view before this one.
      void navigate(
        { search: next.toString() },
        { replace: true, preventScrollReset: true, flushSync: true },
      );
    },
    [navigate],
  );
  const text = (name: string) => params.get(name) || undefined;
  const number = (name: string) => (Number.isFinite(Number(text(name))) ? Number(text(name)) : undefined);
  const whole = (name: string) => (/^\d+$/.test(text(name) ?? "") ? number(name) : undefined);
  const oneOf = <Value extends string>(name: string, values: readonly Value[]) =>
    values.find((value) => value === text(name));
  return { text, number, whole, oneOf, set };
}

export function withQuery(path: string, query: Changes): string {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export const datasetPath = (name: string) => `/datasets/${encodeURIComponent(name)}`;

export const objectivePath = (name: string) => `/objectives/${encodeURIComponent(name)}`;
