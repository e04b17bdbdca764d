import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { path, send } from "../api/http";
import { readJsonField } from "../api/json";
import { useCommand } from "../api/queries";
import type { IncidentGroup, RunBatch } from "../api/types";
import { Button } from "../ui/Button";
import { Dialog, FormDialog, type Fields } from "../ui/Dialog";
import { Field, JsonField, UpgradeField } from "../ui/Field";
import { count } from "../ui/format";
import { RunLink } from "../ui/links";
import { ErrorNotice, Loaded, Notice } from "../ui/states";

/** A cause is a kind of failure, and may go on with a digest of its message. */
export function kindOf({ cause }: IncidentGroup) {
  return cause.replace(/:.*/, "");
}

export function RetryAllDialog({ group, onClose }: { group: IncidentGroup; onClose: () => void }) {
  const { workflow, version, node, cause } = group;
  const [batch, setBatch] = useState<string>();
  async function begin(field: Fields) {
    const body = {
      op: "retry",
      filter: { workflow, version, node, cause },
      rate: Number(field("rate")),
      version: field("version") || undefined,
      vars: readJsonField("Variables", field("vars")),
    };
    setBatch((await send<RunBatch>("POST", "/v1/runs/batch", body)).id);
  }
  if (batch) return <BatchProgress id={batch} onClose={onClose} />;
  return (
    <FormDialog title={`Retry ${count(group.count, "incident")}`} action="Retry all" staysOpen onSubmit={begin} onClose={onClose}>
      <p>
        Every run of <strong>{workflow}</strong> version {version} that is blocked at <strong>{node || "its start"}</strong> by{" "}
        this cause is tried again. Calls keep their idempotency keys.
      </p>
      <code className="excerpt text">{group.message}</code>
      <Field label="Runs a second">
        <input name="rate" type="number" min={1} max={10000} defaultValue={100} required />
      </Field>
      <JsonField name="vars" label="Variables" hint="Any to assign in each run first, as JSON." example={'{"account": "4711"}'} />
      <UpgradeField />
    </FormDialog>
  );
}

function BatchProgress({ id, onClose }: { id: string; onClose: () => void }) {
  const url = path`/v1/batches/${id}`;
  const query = useQuery({
    queryKey: [url],
    queryFn: () => send<RunBatch>("GET", url),
    refetchInterval: ({ state }) => (state.data?.status ?? "running") === "running" && 500,
  });
  const stop = useCommand(() => send("POST", `${url}/stop`));
  return (
    <Dialog title="Retrying" onClose={onClose}>
      <div className="dialog-body">
        <Loaded query={query}>
          {({ status, total, done, failed, errors }) => (
            <>
              <progress max={total} value={done + failed} aria-label="Runs retried" />
              <p role="status">
                Retried {done.toLocaleString()} of {count(total, "run")}. {failed > 0 && `${failed.toLocaleString()} refused. `}
                {{ running: "It goes on if you close this.", done: "It is done.", stopped: "It was stopped." }[status]}
              </p>
              {errors?.map(({ run, detail }) => (
                <Notice key={run} tone="bad">
                  <RunLink id={run} /> {detail}
                </Notice>
              ))}
            </>
          )}
        </Loaded>
      </div>
      <footer>
        <ErrorNotice error={stop.error} />
        {query.data?.status === "running" && <Button onClick={() => stop.mutate()}>Stop</Button>}
        <Button look="primary" onClick={onClose}>
          Close
        </Button>
      </footer>
    </Dialog>
  );
}
