import { structuredPatch } from "diff";
import { Equal } from "lucide-react";
import { useMemo } from "react";
import { Empty } from "../ui/states";

const tones: Partial<Record<string, string>> = { "+": "good", "-": "bad" };

export function Diff({ before, after }: { before: string; after: string }) {
  const { hunks } = useMemo(() => structuredPatch("", "", before, after, "", "", { stripTrailingCr: true }), [before, after]);
  if (hunks.length === 0) return <Empty icon={Equal} title="There is no difference" />;
  return (
    <div className="diff" tabIndex={0} role="region" aria-label="Differences">
      {hunks.map(({ newStart, lines }) => (
        <section key={newStart}>
          <h3>Line {newStart}</h3>
          {lines.map((line, i) => (
            <code key={i} data-tone={tones[line.charAt(0)]}>
              {line.charAt(0)} {line.slice(1)}
            </code>
          ))}
        </section>
      ))}
    </div>
  );
}
