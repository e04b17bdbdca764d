import { Pencil, Undo2 } from "lucide-react";
import { path, send } from "../api/http";
import { hasEnded, refreshEvery, runPath, useAll, useRun } from "../api/queries";
import type { Approval, Run } from "../api/types";
import { Badge } from "../ui/Badge";
import { FormDialog, type Fields } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { CommentField } from "../ui/Field";
import { humanize, joinFacts } from "../ui/format";
import { Section } from "../ui/layout";
import { Loaded, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { toast } from "../ui/toast";
import { Value } from "../ui/Value";
import { Detail } from "./Detail";
import { ResubmitDialog, returnOf } from "./ResubmitDialog";
import { Signers } from "./Signers";

/** A run as the person who started it sees it. */
export function RequestDetail({ id }: { id: string }) {
  return <Loaded query={useRun(id)}>{(run) => <Request run={run} />}</Loaded>;
}

function Request({ run }: { run: Run }) {
  const approvals = useAll<Approval>(path`/v1/approvals?run=${run.id}`, refreshEvery).data ?? [];
  const returned = returnOf(run);
  const actions = !hasEnded(run) && (returned ?? approvals[0]) && (
    <>
      {returned && (
        <DialogButton icon={Pencil} look="primary" dialog={(onClose) => <ResubmitDialog run={run} onClose={onClose} />}>
          Edit and resubmit
        </DialogButton>
      )}
      <DialogButton icon={Undo2} dialog={(onClose) => <WithdrawDialog run={run} onClose={onClose} />}>
        Withdraw
      </DialogButton>
    </>
  );
  return (
    <Detail
      title={approvals[0]?.title ?? humanize(run.workflow)}
      run={run.id}
      badge={<Badge status={returned ? "returned" : run.status} />}
      kicker={joinFacts(run.id, humanize(run.stage))}
      facts={
        <>
          Sent <Time at={run.started_at} />
        </>
      }
      actions={actions}
    >
      {returned && (
        <Notice tone="warn">
          <strong>This was returned to you.</strong> {returned.reason}
        </Notice>
      )}
      {run.message && <Notice tone="neutral">{run.message}</Notice>}
      <Section title="Details">
        <Value value={run.vars} />
      </Section>
      {approvals.map((approval) => (
        <Signers key={approval.id} approval={approval} />
      ))}
    </Detail>
  );
}

function WithdrawDialog({ run, onClose }: { run: Run; onClose: () => void }) {
  async function withdraw(field: Fields) {
    await send("POST", `${runPath(run.id)}/withdraw`, { comment: field("comment") });
    toast("Withdrawn");
  }
  return (
    <FormDialog title="Withdraw this request" action="Withdraw" danger onSubmit={withdraw} onClose={onClose}>
      <p>It ends, and nobody is asked any more. This cannot be undone.</p>
      <CommentField />
    </FormDialog>
  );
}
