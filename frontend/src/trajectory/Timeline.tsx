import type { Schemas } from "../api/types";
import type { Clock } from "../player/clock";
import { PlayButtons, Scrubber, StepCount } from "../player/Transport";
import { Card } from "../ui/layout";
import { CostLane, LimitLane, LogProbLane, Playhead, StagesLane } from "./lanes";

type Props = { clock: Clock; course: Schemas["Course"]; logProbs: number[] };

export function Timeline({ clock, course, logProbs }: Props) {
  const about = course.stages.length
    ? "Each cost against its threshold. A red dot is a violation: click it to see that frame."
    : "An evaluation applies no objective, so there are no stages or costs.";
  return (
    <Card title="Timeline" about={about} actions={<StepCount clock={clock} />}>
      <div className="lanes">
        <div className="lane scrubber">
          <PlayButtons clock={clock} />
          <Scrubber clock={clock} />
        </div>
        {course.stages.length > 0 && <StagesLane clock={clock} stages={course.stages} />}
        {course.limits.map((limit) => (
          <LimitLane key={limit.english} clock={clock} limit={limit} />
        ))}
        {course.costs.map((curve) => (
          <CostLane
            key={`${curve.name} ${curve.english} ${curve.segments[0]?.stage}`}
            clock={clock}
            curve={curve}
          />
        ))}
        <LogProbLane clock={clock} logProbs={logProbs} />
        <div className="over">
          <Playhead clock={clock} />
        </div>
      </div>
    </Card>
  );
}
