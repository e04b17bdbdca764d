import { FileQuestion } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { send } from "../api/http";
import { newRunId, useAll } from "../api/queries";
import type { StartForm } from "../api/types";
import { draftOf, valueOf, type Draft } from "../form/draft";
import { SchemaForm } from "../form/SchemaForm";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { humanize } from "../ui/format";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toast";

interface Props {
  title: string;
  /** Where to go once the run has started. */
  routeOf: (run: string) => string;
  onClose: () => void;
}

export function StartDialog({ title, routeOf, onClose }: Props) {
  const forms = useAll<StartForm>("/v1/forms");
  const navigate = useNavigate();
  const [request, setRequest] = useState<{ workflow: string; id: string; draft: Draft }>();

  function choose(workflow: string) {
    const form = forms.data?.find(({ name }) => name === workflow);
    setRequest(form && { workflow, id: newRunId(workflow), draft: draftOf(form.input, "input", form.input !== null) });
  }

  async function start() {
    if (!request) return;
    await send("POST", "/v1/runs", { workflow: request.workflow, id: request.id, input: valueOf(request.draft) });
    toast(`${humanize(request.workflow)} has started`);
    await navigate(routeOf(request.id));
  }

  return (
    <FormDialog title={title} action="Submit" disabled={!request} onSubmit={start} onClose={onClose}>
      <Loaded query={forms}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={FileQuestion} title="There is no workflow that you can start" />
          ) : (
            <Field label="Workflow">
              <select name="workflow" required autoFocus onChange={(event) => choose(event.target.value)}>
                <option value="">Choose…</option>
                {all.map(({ name }) => (
                  <option key={name} value={name}>
                    {humanize(name)}
                  </option>
                ))}
              </select>
            </Field>
          )
        }
      </Loaded>
      {request && <SchemaForm draft={request.draft} onChange={(draft) => setRequest({ ...request, draft })} />}
    </FormDialog>
  );
}
