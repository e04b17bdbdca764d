import { PlugZap } from "lucide-react";
import { path, send } from "../api/http";
import type { Breaker } from "../api/types";
import { useCan } from "../shell/session";
import { Badge } from "../ui/Badge";
import { FormDialog, type Fields } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { Field } from "../ui/Field";
import type { Column } from "../ui/layout";
import { Time } from "../ui/Time";
import { ListCard } from "./ListCard";

const states = {
  closed: { tone: "good", mode: "auto" },
  open: { tone: "bad", mode: "auto" },
  forced_open: { tone: "bad", mode: "open" },
  forced_shut: { tone: "warn", mode: "shut" },
} as const;

const columns: Column<Breaker>[] = [
  { title: "Dependency", cell: (b) => <strong>{b.name}</strong> },
  { title: "State", cell: (b) => <Badge status={b.state} tone={states[b.state].tone} /> },
  { title: "Since", minor: true, cell: (b) => b.since && <Time at={b.since} /> },
  { title: "Parked", numeric: true, cell: (b) => b.parked.toLocaleString() },
];

const change: Column<Breaker> = {
  title: "Mode",
  numeric: true,
  cell: (breaker) => <DialogButton dialog={(onClose) => <ModeDialog breaker={breaker} onClose={onClose} />}>Change</DialogButton>,
};

export function Breakers() {
  return (
    <ListCard
      title="Breakers"
      url="/v1/breakers"
      columns={useCan("operate") ? [...columns, change] : columns}
      keyOf={(b) => b.name}
      empty={{ icon: PlugZap, title: "No worker has a dependency yet" }}
    />
  );
}

function ModeDialog({ breaker, onClose }: { breaker: Breaker; onClose: () => void }) {
  const save = (field: Fields) => send("PUT", path`/v1/breakers/${breaker.name}`, { mode: field("mode") });
  return (
    <FormDialog title={`The breaker of ${breaker.name}`} action="Save" onSubmit={save} onClose={onClose}>
      <Field label="Mode" hint="A forced breaker stays so until someone changes it.">
        <select name="mode" defaultValue={states[breaker.state].mode}>
          <option value="auto">Automatic</option>
          <option value="open">Forced open: make no call</option>
          <option value="shut">Forced shut: call however it goes</option>
        </select>
      </Field>
    </FormDialog>
  );
}
