import { send } from "../api/http";
import type { Approval, Outcomes } from "../api/types";
import { FormDialog, type Fields } from "../ui/Dialog";
import { CommentField } from "../ui/Field";
import { count, plain } from "../ui/format";
import { toast } from "../ui/toast";
import { acts } from "./ActDialog";

/** It is fixed when the dialog opens, so that what is decided is what was listed. */
export interface Batch {
  decision: "approve" | "reject";
  approvals: Approval[];
}

export interface Refusal {
  title: string;
  detail: string;
}

interface Props {
  batch: Batch;
  onDone: (refusals: Refusal[]) => void;
  onClose: () => void;
}

export function BatchDialog({ batch: { decision, approvals }, onDone, onClose }: Props) {
  const { verb, done } = acts[decision];
  async function decide(field: Fields) {
    const body = { decision, ids: approvals.map(({ id }) => id), comment: field("comment") };
    const { items } = await send<Outcomes>("POST", "/v1/approvals/batch", body);
    const refusals = approvals.flatMap(({ title }, i) => (items[i]?.detail ? [{ title, detail: items[i].detail }] : []));
    if (refusals.length < items.length) toast(`${done} ${count(items.length - refusals.length, "request")}`);
    onDone(refusals);
  }
  const title = `${verb} ${count(approvals.length, "request")}`;
  return (
    <FormDialog title={title} action={title} danger={decision === "reject"} onSubmit={decide} onClose={onClose}>
      <ul className="batch-list">
        {approvals.map(({ id, title, starter }) => (
          <li key={id}>
            <span className="text">{plain(title)}</span> <span className="muted">{starter}</span>
          </li>
        ))}
      </ul>
      <CommentField />
    </FormDialog>
  );
}
