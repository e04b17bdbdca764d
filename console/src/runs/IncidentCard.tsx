import { RotateCw, SkipForward } from "lucide-react";
import { send } from "../api/http";
import { readJsonField, textOf } from "../api/json";
import { runPath } from "../api/queries";
import type { Incident } from "../api/types";
import { useCan } from "../shell/session";
import { FormDialog, type Fields } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { JsonField, UpgradeField } from "../ui/Field";
import { humanize } from "../ui/format";
import { Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { toast } from "../ui/toast";

const remedies = {
  retry: {
    icon: RotateCw,
    done: "Retried",
    about: "The node is tried again. A call keeps its idempotency key.",
    field: { name: "vars", label: "Variables", hint: "Any to assign first, as JSON.", example: '{"account": "4711"}' },
  },
  skip: {
    icon: SkipForward,
    done: "Skipped",
    about: "The node is taken for done, and the run goes on.",
    field: {
      name: "result",
      label: "Result",
      hint: "What the node would have given, as JSON. Without it, its variables become null.",
      example: '{"id": "p-17"}',
    },
  },
};
type Remedy = keyof typeof remedies;

interface Props {
  run: string;
  incident: Incident;
}

export function IncidentCard({ run, incident }: Props) {
  const canOperate = useCan("operate");
  return (
    <Notice tone="bad">
      <p>
        <strong>{incident.node || "The start route"}</strong>{" "}
        <span className="muted">
          · {humanize(incident.kind)} · <Time at={incident.at} />
        </span>
      </p>
      <p className="text">{incident.message}</p>
      {incident.body !== undefined && <code className="excerpt text">{textOf(incident.body)}</code>}
      {canOperate && (
        <div className="actions">
          {(Object.keys(remedies) as Remedy[]).map((remedy) => (
            <DialogButton
              key={remedy}
              icon={remedies[remedy].icon}
              dialog={(onClose) => <RemedyDialog {...{ run, incident, remedy, onClose }} />}
            >
              {humanize(remedy)}
            </DialogButton>
          ))}
        </div>
      )}
    </Notice>
  );
}

function RemedyDialog({ run, incident, remedy, onClose }: Props & { remedy: Remedy; onClose: () => void }) {
  const { done, about, field: input } = remedies[remedy];
  async function mend(field: Fields) {
    await send("POST", `${runPath(run)}/${remedy}`, {
      incident: incident.id,
      version: field("version") || undefined,
      [input.name]: readJsonField(input.label, field(input.name)),
    });
    toast(`${done} ${incident.node}`);
  }
  return (
    <FormDialog title={`${humanize(remedy)} ${incident.node}`} action={humanize(remedy)} onSubmit={mend} onClose={onClose}>
      <p>{about}</p>
      <JsonField {...input} />
      {remedy === "retry" && <UpgradeField />}
    </FormDialog>
  );
}
