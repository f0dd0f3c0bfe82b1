import { UNREACHABLE } from "../api/client";
import type { Schemas } from "../api/types";
import { withQuery } from "../lib/url";

type Upload = { filename: string; name?: string; body: Blob };

/** By XMLHttpRequest, since `fetch` doesn't say how much it has sent. */
export function upload({ body, ...query }: Upload, onProgress: (share: number) => void, signal: AbortSignal) {
  return new Promise<Schemas["Import"]>((done, fail) => {
    const request = new XMLHttpRequest();
    const cancel = () => {
      request.abort();
      fail("The upload was cancelled.");
    };
    if (signal.aborted) return cancel();
    signal.addEventListener("abort", cancel);
    request.open("POST", withQuery("/api/datasets/upload", query));
    request.setRequestHeader("content-type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / (total || 1));
    request.onerror = () => fail(UNREACHABLE);
    request.onload = () =>
      request.status === 202
        ? done(request.response)
        : fail(request.response ?? `The upload was refused, with status ${request.status}.`);
    request.send(body);
  });
}
