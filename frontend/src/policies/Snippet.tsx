import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";
import { api } from "../api/client";
import type { Policy } from "../api/types";
import { Card } from "../ui/layout";

/** The API may know the policy service by a name that only its own network has. */
function reachable(address: string): string {
  const url = new URL(address);
  if (!url.hostname.includes(".")) url.hostname = location.hostname;
  return url.origin;
}

const program = (url: string, policy: string) => `import base64, json, os, urllib.request

def call(path, body):
    headers = {"Authorization": "Bearer " + os.environ["GRAPE_ROBOT_TOKEN"]}
    request = urllib.request.Request(${JSON.stringify(`${url}/v1`)} + path, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))

# Once an episode, so that a deploy can't change the version midway.
version = call("/episodes", {"policy": ${JSON.stringify(policy)}})["policy"]

def act(images, proprio, instruction):
    """\`images\` has a (height, width, 3) uint8 array for each camera."""
    packed = {
        camera: {"height": len(rgb), "width": len(rgb[0]), "rgb": base64.b64encode(rgb.tobytes()).decode()}
        for camera, rgb in images.items()
    }
    seen = {"images": packed, "proprio": list(map(float, proprio)), "instruction": instruction}
    return call("/actions", {"policy": version, "observations": [seen]})["decisions"][0]["action"]
`;

export function Snippet({ policy }: { policy: Policy }) {
  const address = api.useQuery("get", "/api/session").data?.policy_url;
  const [copied, setCopied] = useState<string>();
  const block = useRef<HTMLPreElement>(null);
  if (!address) return null;
  const text = program(reachable(address), policy.aliases[0] ?? policy.id);
  const spec = policy.action_spec;
  function copy() {
    if (block.current) getSelection()?.selectAllChildren(block.current);
    // Off loopback without TLS there is no clipboard, and the selection is all that we can offer.
    void navigator.clipboard?.writeText(text).then(() => setCopied(text));
  }
  return (
    <Card
      title="Call it from Python"
      about={
        <>
          <code>grape token --robot</code> prints the token.
          {spec && ` Each action is ${spec.names.join(", ")}, ${spec.rate} times a second.`}
          {spec && (spec.chunk ?? 1) > 1 && ` A call returns a list of ${spec.chunk}, to play in order.`}
        </>
      }
      actions={
        <button type="button" onClick={copy}>
          {copied === text ? <Check /> : <Copy />} {copied === text ? "Copied" : "Copy"}
        </button>
      }
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <pre ref={block} className="code" tabIndex={0}>
        {text}
      </pre>
    </Card>
  );
}
