import pLimit from "p-limit";
import { useEffect, useRef } from "react";

// A picture is made when first asked for. A page of them must leave connections for labels and the video.
const inTurn = pLimit(2);

export function Picture({ source }: { source: string }) {
  const element = useRef<HTMLImageElement>(null);
  useEffect(() => {
    void inTurn(() => {
      const image = element.current;
      if (!image) return;
      image.src = source;
      return image.decode().catch(() => undefined); // The episode's video says what is wrong.
    });
  }, [source]);
  return <img ref={element} alt="" />;
}
