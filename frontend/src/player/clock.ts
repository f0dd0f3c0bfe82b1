import { useEffect, useMemo, useSyncExternalStore } from "react";

const HOLD = 1; // Seconds on the last frame, before it starts again.

let chosenSpeed = 1;

/** One time for several videos and curves. It counts in steps; step 0 is the initial scene. */
export class Clock {
  position = 0;
  playing = false;
  speed = chosenSpeed;
  #listeners = new Set<() => void>();
  #frame = 0;

  constructor(
    readonly steps: number,
    readonly dt: number,
  ) {}

  get step() {
    return Math.min(Math.floor(this.position), this.steps);
  }

  subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  #changed() {
    for (const listener of this.#listeners) listener();
  }

  play() {
    if (this.playing) return;
    this.playing = true;
    if (this.step === this.steps) this.position = 0;
    let last: number | undefined;
    const tick = (now: number) => {
      this.position += ((now - (last ?? now)) / 1000 / this.dt) * this.speed;
      if (this.position > this.steps + (HOLD * this.speed) / this.dt + 1) this.position = 0;
      last = now;
      this.#frame = requestAnimationFrame(tick);
      this.#changed();
    };
    this.#frame = requestAnimationFrame(tick);
    this.#changed();
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.playing = false;
    this.#changed();
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  seek(step: number) {
    this.position = Math.min(Math.max(Math.round(step), 0), this.steps);
    this.pause();
  }

  setSpeed(speed: number) {
    this.speed = chosenSpeed = speed;
    this.#changed();
  }
}

/** It plays, unless it is given a step to start at or the user wants less motion. */
export function useClock(steps: number, dt: number, startAt?: number): Clock {
  // biome-ignore lint/correctness/useExhaustiveDependencies: a later `startAt` follows the clock, and doesn't set it
  const [clock, still] = useMemo(() => {
    const made = new Clock(steps, dt);
    made.seek(startAt ?? 0);
    return [made, startAt !== undefined || matchMedia("(prefers-reduced-motion: reduce)").matches] as const;
  }, [steps, dt]);
  useEffect(() => {
    if (!still) clock.play();
    return () => clock.pause();
  }, [clock, still]);
  return clock;
}

export const useReading = <Key extends "step" | "playing" | "speed">(clock: Clock, key: Key) =>
  useSyncExternalStore(clock.subscribe, () => clock[key]);
