import { humanize } from "./format";

export type Tone = "neutral" | "info" | "good" | "warn" | "bad";

const tones: Partial<Record<string, Tone>> = {
  running: "info",
  compensating: "info",
  waiting: "warn",
  open: "warn",
  returned: "warn",
  completed: "good",
  approved: "good",
  blocked: "bad",
  rejected: "bad",
  failed: "bad",
};

/** The status of a run or an approval or, with a tone, any short state. */
export function Badge({ status, tone = tones[status] ?? "neutral" }: { status: string; tone?: Tone }) {
  return (
    <span className="badge" data-tone={tone}>
      {humanize(status)}
    </span>
  );
}
