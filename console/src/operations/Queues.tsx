import { Layers } from "lucide-react";
import type { Queue } from "../api/types";
import { Badge } from "../ui/Badge";
import { duration } from "../ui/format";
import type { Column } from "../ui/layout";
import { monitorUrl, OutsideLink } from "../ui/links";
import { ListCard } from "./ListCard";

const columns: Column<Queue>[] = [
  {
    title: "Queue",
    cell: (q) => (
      <>
        <OutsideLink href={monitorUrl(q.name)}>{q.name}</OutsideLink> {q.paused && <Badge status="paused" tone="warn" />}
      </>
    ),
  },
  { title: "Pending", numeric: true, cell: (q) => q.pending.toLocaleString() },
  { title: "Active", numeric: true, cell: (q) => q.active.toLocaleString() },
  { title: "Oldest", numeric: true, minor: true, cell: (q) => (q.pending > 0 ? duration(q.age_seconds) : "—") },
  { title: "Served by", numeric: true, cell: (q) => q.workers || <Badge status="nobody" tone="bad" /> },
];

export function Queues() {
  return (
    <ListCard
      title="Queues"
      url="/v1/queues"
      columns={columns}
      keyOf={(q) => q.name}
      empty={{ icon: Layers, title: "No queue has been used yet" }}
    />
  );
}
