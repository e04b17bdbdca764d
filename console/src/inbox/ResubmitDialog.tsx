import { useState } from "react";
import { isObject, member, type Json } from "../api/json";
import { send } from "../api/http";
import { runPath, useVersion } from "../api/queries";
import type { Run } from "../api/types";
import { changesBetween, draftOf } from "../form/draft";
import { SchemaForm } from "../form/SchemaForm";
import { Dialog, FormDialog, type Fields } from "../ui/Dialog";
import { CommentField } from "../ui/Field";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toast";

const title = "Edit and resubmit";

/** The wait of a run that is with its requester. */
export function returnOf(run: Run) {
  return run.waiting_on.find(({ kind }) => kind === "resubmit");
}

interface Props {
  run: Run;
  onClose: () => void;
}

export function ResubmitDialog({ run, onClose }: Props) {
  const workflow = useVersion(run.workflow, run.version);
  if (workflow.data) return <Resubmit run={run} schema={workflow.data.definition.input} onClose={onClose} />;
  return (
    <Dialog title={title} onClose={onClose}>
      <Loaded query={workflow}>{() => null}</Loaded>
    </Dialog>
  );
}

function Resubmit({ run, schema, onClose }: Props & { schema: Json | undefined }) {
  const [before] = useState(() => {
    const properties = member(schema, "properties");
    const input = Object.entries(run.vars).filter(([name]) => !isObject(properties) || Object.hasOwn(properties, name));
    return draftOf(schema, "input", true, Object.fromEntries(input));
  });
  const [form, setForm] = useState(before);
  async function resubmit(field: Fields) {
    await send("POST", `${runPath(run.id)}/resubmit`, { input: changesBetween(before, form), comment: field("comment") });
    toast("Resubmitted");
  }
  return (
    <FormDialog title={title} action="Resubmit" onSubmit={resubmit} onClose={onClose}>
      <SchemaForm draft={form} onChange={setForm} />
      <CommentField />
    </FormDialog>
  );
}
