import { Check, CornerUpLeft, Forward, MessageCircleQuestion, X } from "lucide-react";
import { useState } from "react";
import { path, send } from "../api/http";
import { runPath, useGet } from "../api/queries";
import type { Approval, List, RunEvent } from "../api/types";
import { draftOf, valueOf } from "../form/draft";
import { SchemaForm } from "../form/SchemaForm";
import { useUser } from "../shell/session";
import { FormDialog, type Fields } from "../ui/Dialog";
import { CommentField, Field } from "../ui/Field";
import { assigneeName, humanize, plain } from "../ui/format";
import { toast } from "../ui/toast";

export const acts = {
  approve: { verb: "Approve", done: "Approved", icon: Check, about: "" },
  reject: { verb: "Reject", done: "Rejected", icon: X, about: "" },
  return: {
    verb: "Return",
    done: "Returned",
    icon: CornerUpLeft,
    about: "It goes back for changes, and is then decided anew.",
  },
  transfer: { verb: "Transfer", done: "Transferred", icon: Forward, about: "Someone else decides in your place." },
  delegate: {
    verb: "Delegate",
    done: "Delegated",
    icon: MessageCircleQuestion,
    about: "Someone gives an opinion, and it then comes back to you.",
  },
};
export type Act = keyof typeof acts;

interface Props {
  approval: Approval;
  act: Act;
  onActed: () => void;
  onClose: () => void;
}

export function ActDialog({ approval, act, onActed, onClose }: Props) {
  const { verb, done, about } = acts[act];
  const { name } = useUser();
  const isVote = act === "approve" || act === "reject";
  const isOpinion =
    isVote && approval.seats.some((seat) => seat.status === "open" && seat.holder === name && seat.delegators?.length);
  const hasForm = isVote && approval.form !== undefined;
  const needsForm = act === "approve" && !isOpinion;
  const [form, setForm] = useState(() => draftOf(approval.form, "details", true));

  async function submit(field: Fields) {
    await send("POST", path`/v1/approvals/${approval.id}/${act}`, {
      comment: field("comment"),
      // Any other vote is checked against the form only if it has data, so an untouched form is left out.
      data: hasForm && (needsForm || form.touched) ? valueOf(form) : undefined,
      to: field("to").trim() || undefined,
      node: field("node") || undefined,
      seat: Number(field("seat")) || undefined,
    });
    toast(`${isOpinion ? "Opinion given" : done}: ${approval.title}`);
    onActed();
  }

  return (
    <FormDialog title={`${verb} this request`} action={verb} danger={act === "reject"} onSubmit={submit} onClose={onClose}>
      <p>
        <strong className="text">{plain(approval.title)}</strong>
        <br />
        <span className="muted">
          {isOpinion ? "This is an opinion. The request then goes back to whoever asked you." : about}
        </span>
      </p>
      {hasForm && <SchemaForm draft={form} onChange={setForm} insist={needsForm} />}
      {act === "return" && <ReturnField approval={approval} />}
      {(act === "transfer" || act === "delegate") && (
        <Field label="To" hint={act === "transfer" ? "A person's name, or group:NAME." : "A person's name."}>
          <input name="to" required autoCapitalize="none" />
        </Field>
      )}
      <CommentField />
      <SeatField approval={approval} act={act} />
    </FormDialog>
  );
}

function ReturnField({ approval }: { approval: Approval }) {
  const events = useGet<List<RunEvent>>(`${runPath(approval.run)}/events?limit=1000`).data?.items ?? [];
  const earlier = new Set(
    events.flatMap(({ type, node }) => (type === "approval.decided" && node && node !== approval.node ? [node] : [])),
  );
  return (
    <Field label="Back to">
      <select name="node">
        <option value="">The usual place</option>
        <option value="requester">The requester</option>
        {[...earlier].map((node) => (
          <option key={node} value={node}>
            The step “{humanize(node)}”
          </option>
        ))}
      </select>
    </Field>
  );
}

/** An admin may transfer anyone's seat, and so has to name it. Others may choose if several are open. */
function SeatField({ approval, act }: { approval: Approval; act: Act }) {
  const mustName = useUser().role === "admin" && act === "transfer";
  // Fixed when the dialog opens: if the chosen option went, the browser would choose another in silence.
  const [open] = useState(() => approval.seats.filter(({ status }) => status === "open"));
  if (open.length < 2 && !mustName) return null;
  return (
    <Field label="In the place of">
      <select name="seat">
        {!mustName && <option value="">Myself, or whoever I stand in for</option>}
        {open.map(({ id, assignee }) => (
          <option key={id} value={id}>
            {assigneeName(assignee)}
          </option>
        ))}
      </select>
    </Field>
  );
}
