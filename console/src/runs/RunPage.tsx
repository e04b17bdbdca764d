import { X } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "react-router";
import type { Json } from "../api/json";
import { useRun, useVersion } from "../api/queries";
import type { Run, RunEvent } from "../api/types";
import { Graph, useLayout } from "../graph/Graph";
import { pictureOf, startId } from "../graph/picture";
import { progressOf } from "../graph/progress";
import { Boundary } from "../shell/Boundary";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { useNameInRoute } from "../ui/links";
import { Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { AuditTrail } from "./AuditTrail";
import { Commands } from "./Commands";
import { Overview } from "./Overview";
import { Timeline } from "./Timeline";
import { useEvents } from "./useEvents";
import { Variables } from "./Variables";

const tabs = { overview: "Overview", timeline: "Timeline", variables: "Variables", audit: "Audit trail" };

export default function RunPage() {
  const id = useNameInRoute();
  return <Loaded query={useRun(id)}>{(run) => <RunView run={run} />}</Loaded>;
}

function RunView({ run }: { run: Run }) {
  const events = useEvents(run.id);
  const workflow = useVersion(run.workflow, run.version);
  const [tab, setTab] = useState<keyof typeof tabs>("overview");
  const [node, setNode] = useState<string>();
  const isHistory = tab === "timeline" || tab === "audit";

  function pick(id?: string) {
    setNode(id === startId ? undefined : id);
    if (id && !isHistory) setTab("audit");
  }

  return (
    <div className="workspace">
      <header className="workspace-bar">
        <title>{`${run.id} · Stride`}</title>
        <Link to="/runs">Runs</Link>
        <h1 className="clip">{run.id}</h1>
        <span role="status">
          <Badge status={run.status} />
        </span>
        <Commands run={run} />
      </header>
      <div className="run-panes">
        <section className="run-graph" aria-label="Graph">
          <Boundary>
            <Loaded query={workflow}>{({ definition }) => <RunGraph {...{ definition, run, events, node, pick }} />}</Loaded>
          </Boundary>
        </section>
        <section className="run-side">
          <Tabs label="About this run" tabs={tabs} current={tab} onChange={setTab} />
          {isHistory && node && (
            <p className="strip">
              <span className="clip">
                Only <strong>{node}</strong>
              </span>
              <Button icon={X} look="quiet" onClick={() => pick()}>
                Show all
              </Button>
            </p>
          )}
          {tab === "overview" && <Overview run={run} events={events} definition={workflow.data?.definition} />}
          {tab === "timeline" && <Timeline run={run} events={events} node={node} />}
          {tab === "variables" && <Variables run={run} />}
          {tab === "audit" && <AuditTrail run={run} events={events} node={node} />}
        </section>
      </div>
    </div>
  );
}

interface GraphProps {
  definition: Json;
  run: Run;
  events: RunEvent[];
  node?: string;
  pick: (id?: string) => void;
}

function RunGraph({ definition, run, events, node, pick }: GraphProps) {
  const picture = useMemo(() => pictureOf(definition), [definition]);
  const progress = useMemo(() => progressOf(run, events), [run, events]);
  return <Graph picture={picture} layout={useLayout(picture)} progress={progress} selected={node} onPick={pick} />;
}
