import { Server } from "lucide-react";
import type { Process } from "../api/types";
import { humanize } from "../ui/format";
import type { Column } from "../ui/layout";
import { Time } from "../ui/Time";
import { ListCard } from "./ListCard";

const columns: Column<Process>[] = [
  { title: "Role", cell: (p) => <strong>{humanize(p.role)}</strong> },
  {
    title: "Host",
    cell: (p) => (
      <>
        {p.host} <span className="muted">pid {p.pid}</span>
      </>
    ),
  },
  { title: "Queues", minor: true, cell: (p) => p.queues?.join(", ") },
  { title: "Actions", minor: true, cell: (p) => <span title={p.actions?.join(", ")}>{p.actions?.join(", ")}</span> },
  { title: "Version", minor: true, cell: (p) => p.version },
  { title: "Started", cell: (p) => <Time at={p.started_at} /> },
  { title: "Concurrency", numeric: true, minor: true, cell: (p) => p.concurrency },
];

export function Processes() {
  return (
    <ListCard
      title="Workers and schedulers"
      url="/v1/processes"
      columns={columns}
      keyOf={(p) => p.id}
      empty={{ icon: Server, title: "No process has reported" }}
    />
  );
}
