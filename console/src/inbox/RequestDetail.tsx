import { Pencil, Undo2 } from "lucide-react";
import { send } from "../api/http";
import { runPath, useApproval, useRun } from "../api/queries";
import type { Run } from "../api/types";
import { useCan } from "../shell/session";
import { Badge } from "../ui/Badge";
import { FormDialog, type Fields } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { CommentField } from "../ui/Field";
import { humanize, joinFacts } from "../ui/format";
import { Section } from "../ui/layout";
import { Some } from "../ui/Some";
import { Loaded, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { toast } from "../ui/toast";
import { Value } from "../ui/Value";
import { Detail } from "./Detail";
import { ResubmitDialog, returnOf } from "./ResubmitDialog";
import { Signers } from "./Signers";

const withdrawable = ["approval", "resubmit", "child"];

/** A run as the person who started it sees it. */
export function RequestDetail({ id }: { id: string }) {
  return <Loaded query={useRun(id)}>{(run) => <Request run={run} />}</Loaded>;
}

function Request({ run }: { run: Run }) {
  const approvals = run.waiting_on.flatMap(({ kind, id }) => (kind === "approval" && id ? [id] : []));
  const returned = returnOf(run);
  // Whoever sees the variables has the result among the details.
  const hasResult = !useCan("observe") && run.output !== null;
  const actions = run.waiting_on.some(({ kind }) => withdrawable.includes(kind)) && (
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
      title={humanize(run.workflow)}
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
      {hasResult && (
        <Section title="Result">
          <Value value={run.output} />
        </Section>
      )}
      <Section title="Details">
        <Value value={run.vars} />
      </Section>
      <Some items={approvals}>{(id) => <OpenApproval key={id} id={id} />}</Some>
    </Detail>
  );
}

function OpenApproval({ id }: { id: string }) {
  return (
    <Loaded query={useApproval(id)}>
      {(approval) => <Signers approval={approval} heading={`At the step “${humanize(approval.node)}”`} />}
    </Loaded>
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
