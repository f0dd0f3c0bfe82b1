import { onlineManager, QueryClient } from "@tanstack/react-query";
import createFetchClient from "openapi-fetch";
import createClient from "openapi-react-query";
import type { paths } from "./schema";
import type { Problem } from "./types";

const PROBE_EVERY = 1000;
export const UNREACHABLE: Problem = {
  error: { code: "unreachable", message: "The API can't be reached. Try again once it is back." },
};

const sleep = (milliseconds: number) => new Promise((done) => setTimeout(done, milliseconds));

export const codeOf = (error: unknown) => (error as Partial<Problem> | null)?.error?.code;

export const messageOf = (error: unknown) => (error as Partial<Problem>).error?.message ?? String(error);

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) =>
        codeOf(error) === "unreachable" ||
        (["unavailable", "busy"].includes(codeOf(error) ?? "") && failures < 4),
      retryDelay: (failures) => Math.min(500 * 2 ** failures, 4000),
    },
    // A change is never held back to be sent at some later time.
    mutations: { networkMode: "always" },
  },
});

// "Online" means that the API answers, which the browser's own notion says nothing about.
onlineManager.setEventListener(() => undefined);

async function waitForApi() {
  onlineManager.setOnline(false);
  do await sleep(PROBE_EVERY);
  while (!(await fetch("/api/health").catch(() => null))?.ok);
  onlineManager.setOnline(true);
}

/** Every failure comes back in the API's shape for errors. */
export async function send(request: Request): Promise<Response> {
  const response = await fetch(request).catch((error) => {
    if (request.signal.aborted) throw error;
  });
  if (response?.status === 401 && !request.url.endsWith("/api/session")) {
    void queries.invalidateQueries({ queryKey: ["get", "/api/session"] });
  }
  // A proxy in front of a stopped API answers with a page of its own.
  if (response && (response.status < 502 || response.headers.get("content-type") === "application/json")) {
    return response;
  }
  if (onlineManager.isOnline()) void waitForApi();
  return Response.json(UNREACHABLE, { status: 503 });
}

export const http = createFetchClient<paths>({ fetch: send });
export const api = createClient(http);

export async function result<Data>(reply: Promise<{ data?: Data; error?: Problem }>): Promise<Data> {
  const { data, error } = await reply;
  if (error) throw error;
  return data as Data;
}

/** For what never changes. */
export const FIXED = { staleTime: "static" } as const;

/** After a change: reads again whatever is on the page. A slow or absent API holds the caller up only briefly. */
export const refresh = () => Promise.race([queries.invalidateQueries(), sleep(2000)]);
