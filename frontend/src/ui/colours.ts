const SERIES = ["#8b5cf6", "#0ea5b7", "#e8890c", "#e0489b", "#2fa866", "#3b82f6", "#a3762e", "#e5484d"];

/** For keypoints and objectives. Each shows on both themes, and on video. */
export const colourAt = (index: number) => SERIES[Math.max(index, 0) % SERIES.length] as string;

/** The same for a keypoint on every page of its task. */
export const keypointColour = (name: string, among: string[]) => colourAt(among.toSorted().indexOf(name));

export const AXIS = { stroke: "var(--edge)", tickLine: false, tick: { fill: "var(--muted)" } };
