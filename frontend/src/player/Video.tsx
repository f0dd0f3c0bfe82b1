import "./player.css";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { messageOf } from "../api/client";
import type { Trajectory } from "../api/types";
import { Spinner } from "../ui/states";
import type { Clock } from "./clock";
import { useFilm } from "./useFilm";

function follow(video: HTMLVideoElement, { position, step, playing, speed, dt }: Clock) {
  if (!video.readyState || video.seeking) return;
  const last = video.duration - dt / 2;
  if (playing && position * dt < last) {
    const behind = position * dt - video.currentTime;
    if (Math.abs(behind) > Math.max(2 * dt, 0.25)) video.currentTime = position * dt;
    // A small drift is closed by speed, since a seek stutters.
    const rate = speed * (Math.abs(behind) < 0.02 ? 1 : behind > 0 ? 1.25 : 0.75);
    if (video.playbackRate !== rate) video.playbackRate = rate;
    if (video.paused && !video.ended) video.play().catch(() => undefined); // A pause may come first.
  } else {
    video.pause();
    const middle = Math.min((step + 0.5) * dt, last);
    if (Math.abs(video.currentTime - middle) > 0.001) video.currentTime = middle;
  }
}

type Props = {
  attempt: Pick<Trajectory, "id" | "steps"> & Partial<Trajectory>;
  clock: Clock;
  sharp?: boolean | "if made";
  /** Drawn over the frame that is on the screen. */
  overlay?: (step: number) => ReactNode;
  children?: ReactNode;
};

export function Video({ attempt, clock, sharp = true, overlay, children }: Props) {
  const element = useRef<HTMLVideoElement>(null);
  const { data: film, error, refetch } = useFilm(attempt, sharp);
  const [shown, setShown] = useState<number>();
  const [unplayable, setUnplayable] = useState(false);
  const drawsOver = Boolean(overlay);

  useEffect(() => {
    const video = element.current;
    if (!video || !film) return;
    const url = URL.createObjectURL(film);
    video.src = url;
    return () => {
      video.removeAttribute("src");
      video.load();
      setTimeout(() => URL.revokeObjectURL(url), 10_000); // The browser may be just about to read it.
    };
  }, [film]);

  useEffect(() => {
    const video = element.current;
    return video ? clock.subscribe(() => follow(video, clock)) : undefined;
  }, [clock]);

  useEffect(() => {
    const video = element.current;
    if (!video || !drawsOver || !film) return;
    let request = video.requestVideoFrameCallback(function framed(_, { mediaTime }) {
      setShown(Math.round(mediaTime / clock.dt));
      request = video.requestVideoFrameCallback(framed);
    });
    return () => video.cancelVideoFrameCallback(request);
  }, [clock, drawsOver, film]);

  return (
    <div className="video" aria-busy={!film && !error}>
      <video
        ref={element}
        muted
        playsInline
        disablePictureInPicture
        aria-label={`Attempt ${attempt.id}`}
        onLoadedData={(event) => follow(event.currentTarget, clock)}
        onSeeked={(event) => follow(event.currentTarget, clock)}
        onError={() => setUnplayable(true)}
      />
      {shown !== undefined && overlay?.(shown)}
      {(!film || unplayable) && (
        <div className="veil small">
          {unplayable && "This browser can't play H.264 video."}
          {!film && !error && <Spinner />}
          {!film && error && (
            <button type="button" className="small" title={messageOf(error)} onClick={() => refetch()}>
              No video. Try again
            </button>
          )}
        </div>
      )}
      {children}
    </div>
  );
}
