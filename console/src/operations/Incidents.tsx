import { RotateCw, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import type { IncidentGroup } from "../api/types";
import { useCan } from "../shell/session";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import type { Column } from "../ui/layout";
import { runRoute } from "../ui/links";
import { Time } from "../ui/Time";
import { ListCard } from "./ListCard";
import { kindOf, RetryAllDialog } from "./RetryAllDialog";

const columns: Column<IncidentGroup>[] = [
  {
    title: "Where",
    cell: (g) => (
      <>
        <strong>{g.node || "start"}</strong>{" "}
        <span className="muted">
          in {g.workflow} v{g.version}
        </span>
      </>
    ),
  },
  { title: "Cause", cell: (g) => <Badge status={kindOf(g)} tone="bad" /> },
  {
    title: "For example",
    minor: true,
    cell: (g) => (
      <Link to={runRoute(g.run)} title={g.message}>
        {g.message}
      </Link>
    ),
  },
  { title: "Since", minor: true, cell: (g) => <Time at={g.since} /> },
  { title: "Count", numeric: true, cell: (g) => g.count.toLocaleString() },
];

export function Incidents() {
  // The dialog is not in the row, which goes once its runs are mended.
  const [retrying, setRetrying] = useState<IncidentGroup>();
  const retry: Column<IncidentGroup> = {
    title: "Mend",
    numeric: true,
    cell: (group) => (
      <Button icon={RotateCw} onClick={() => setRetrying(group)}>
        Retry all
      </Button>
    ),
  };
  return (
    <>
      <ListCard
        title="Incidents by cause"
        url="/v1/incidents"
        columns={useCan("operate") ? [...columns, retry] : columns}
        keyOf={(g) => `${g.workflow} ${g.version} ${g.node} ${g.cause}`}
        empty={{ icon: ShieldCheck, title: "No run is blocked" }}
      />
      {retrying && <RetryAllDialog group={retrying} onClose={() => setRetrying(undefined)} />}
    </>
  );
}
