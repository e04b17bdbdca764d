import { Ban, GitBranch, Pause, Play, StepForward, type LucideIcon } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { send } from "../api/http";
import { readJsonField } from "../api/json";
import { hasEnded, newRunId, runPath, useCommand } from "../api/queries";
import type { Run } from "../api/types";
import { useCan } from "../shell/session";
import { Button } from "../ui/Button";
import { FormDialog, type Fields } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { CommentField, Field, JsonField } from "../ui/Field";
import { runRoute } from "../ui/links";
import { ErrorNotice } from "../ui/states";
import { toast } from "../ui/toast";

export function Commands({ run }: { run: Run }) {
  const [canOperate, canCancel] = [useCan("operate"), useCan("cancel")];
  const pace = useCommand((verb: string) => send("POST", `${runPath(run.id)}/${verb}`));
  const paces: Record<string, LucideIcon> = run.status === "paused" ? { Step: StepForward, Resume: Play } : { Pause };
  return (
    <div className="actions">
      <ErrorNotice error={pace.error} />
      {canOperate &&
        !hasEnded(run) &&
        Object.entries(paces).map(([name, icon]) => (
          <Button key={name} icon={icon} disabled={pace.isPending} onClick={() => pace.mutate(name.toLowerCase())}>
            {name}
          </Button>
        ))}
      {canOperate && (
        <DialogButton icon={GitBranch} dialog={(onClose) => <ForkDialog run={run} onClose={onClose} />}>
          Fork
        </DialogButton>
      )}
      {canCancel && !hasEnded(run) && (
        <DialogButton icon={Ban} dialog={(onClose) => <CancelDialog run={run} onClose={onClose} />}>
          Cancel
        </DialogButton>
      )}
    </div>
  );
}

interface DialogProps {
  run: Run;
  onClose: () => void;
}

function CancelDialog({ run, onClose }: DialogProps) {
  async function cancel(field: Fields) {
    await send("POST", `${runPath(run.id)}/cancel`, { comment: field("comment") });
    toast("Cancelled");
  }
  return (
    <FormDialog title="Cancel this run" action="Cancel the run" danger onSubmit={cancel} onClose={onClose}>
      <p>Its approvals close, its children are cancelled and its compensations run. This cannot be undone.</p>
      <CommentField />
    </FormDialog>
  );
}

export function ForkDialog({ run, superstep = 0, onClose }: DialogProps & { superstep?: number }) {
  const navigate = useNavigate();
  const [id] = useState(() => newRunId(run.workflow));
  async function fork(field: Fields) {
    const vars = readJsonField("Variables", field("vars"));
    await send("POST", `${runPath(run.id)}/fork`, {
      id,
      vars,
      superstep: Number(field("superstep")),
      paused: field("paused") !== "",
    });
    await navigate(runRoute(id));
  }
  return (
    <FormDialog title="Fork this run" action="Fork" onSubmit={fork} onClose={onClose}>
      <p>
        A new run begins as this one stood. All that came after is done again: people are asked anew, and calls are made anew,
        payments too.
      </p>
      <Field label="After superstep" hint="0 keeps only the input.">
        <input name="superstep" type="number" min={0} max={run.superstep} defaultValue={superstep} required />
      </Field>
      <JsonField name="vars" label="Variables" hint="Those that should differ, as JSON." example={'{"amount": 100}'} />
      <label className="check">
        <input name="paused" type="checkbox" defaultChecked /> Begin paused
      </label>
    </FormDialog>
  );
}
