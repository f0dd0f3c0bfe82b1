import { Ban, BotOff, Check, CircleHelp, Clock, Pause, X, Zap } from "lucide-react";
import type { ReactNode } from "react";
import type { Run } from "../api/types";
import { outcomeOf, sentence } from "../lib/format";
import { Spinner, type Tone } from "./states";

export const Badge = ({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) => (
  <span className={`badge ${tone}`}>{children}</span>
);

const STATUSES: Record<Run["status"], [Tone, ReactNode, string]> = {
  queued: ["plain", <Clock key="icon" />, "Queued"],
  running: ["accent", <Spinner key="icon" />, "Running"],
  paused: ["warn", <Pause key="icon" />, "Paused for review"],
  succeeded: ["good", <Check key="icon" />, "Succeeded"],
  failed: ["bad", <X key="icon" />, "Failed"],
  cancelled: ["plain", <Ban key="icon" />, "Cancelled"],
};

export function Status({ status }: { status: Run["status"] }) {
  const [tone, icon, text] = STATUSES[status];
  return (
    <Badge tone={tone}>
      {icon} {text}
    </Badge>
  );
}

export const NotOnRobot = () => (
  <Badge tone="warn">
    <BotOff /> Not evaluated on a robot
  </Badge>
);

/** On a small video, only its icon shows. */
const Mishap = ({ icon, text }: { icon: ReactNode; text: string }) => (
  <span className="badge bad mishap" title={text}>
    {icon} <span>{text}</span>
  </span>
);

type Ended = { success: boolean | null; collided: boolean | null; breach?: number | null };

export function Outcome({ success, collided, breach }: Ended) {
  return (
    <>
      <Badge tone={success ? "good" : "plain"}>
        {success === null ? <CircleHelp /> : success ? <Check /> : <X />} {sentence(outcomeOf(success))}
      </Badge>
      {collided && <Mishap icon={<Zap />} text="Collision" />}
      {breach != null && <Mishap icon={<Ban />} text="Broke a hard limit" />}
    </>
  );
}
