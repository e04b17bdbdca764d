import type { Run } from "../api/types";
import { useCan } from "../shell/session";
import { Section } from "../ui/layout";
import { Value } from "../ui/Value";

export function Variables({ run }: { run: Run }) {
  const seesAll = useCan("observe");
  return (
    <div className="pane">
      {run.output !== null && (
        <Section title="Output">
          <Value value={run.output} raw />
        </Section>
      )}
      {(seesAll || Object.keys(run.vars).length > 0) && (
        <Section title={seesAll ? "Variables" : "Input"}>
          <Value value={run.vars} raw />
        </Section>
      )}
      {!seesAll && <p className="muted">Only operators can see a run’s variables.</p>}
    </div>
  );
}
