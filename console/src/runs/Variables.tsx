import type { Run } from "../api/types";
import { Section } from "../ui/layout";
import { Value } from "../ui/Value";

export function Variables({ run }: { run: Run }) {
  return (
    <div className="pane">
      {run.output !== null && (
        <Section title="Output">
          <Value value={run.output} raw />
        </Section>
      )}
      <Section title="Variables">
        <Value value={run.vars} raw />
      </Section>
    </div>
  );
}
