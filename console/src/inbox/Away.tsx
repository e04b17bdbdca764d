import { useQuery } from "@tanstack/react-query";
import { hasStatus, path, send } from "../api/http";
import { useCommand } from "../api/queries";
import type { Proxy } from "../api/types";
import { useUser } from "../shell/session";
import { Button } from "../ui/Button";
import { FormDialog, type Fields } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { dateAndTime, secondsBetween } from "../ui/format";
import { ErrorNotice, Notice } from "../ui/states";
import { toast } from "../ui/toast";

function useProxyPath() {
  return path`/v1/people/${useUser().name}/proxy`;
}

async function readProxy(url: string) {
  try {
    return await send<Proxy>("GET", url);
  } catch (error) {
    if (hasStatus(error, 404)) return null;
    throw error;
  }
}

export function AwayNotice() {
  const url = useProxyPath();
  const { data: proxy } = useQuery({ queryKey: [url], queryFn: () => readProxy(url) });
  const end = useCommand(() => send("DELETE", url));
  if (!proxy || secondsBetween(proxy.until) > 0) return null;
  return (
    <Notice tone="info">
      <p className="spread">
        <span>
          <strong>{proxy.to}</strong> may decide for you from {dateAndTime(proxy.from)} until {dateAndTime(proxy.until)}.
        </span>
        <Button disabled={end.isPending} onClick={() => end.mutate()}>
          I am back
        </Button>
      </p>
      <ErrorNotice error={end.error} />
    </Notice>
  );
}

export function AwayDialog({ onClose }: { onClose: () => void }) {
  const url = useProxyPath();
  async function save(field: Fields) {
    // A time with no zone is read as local.
    const from = field("first") ? new Date(`${field("first")}T00:00`) : undefined;
    await send("PUT", url, { to: field("to").trim(), from, until: new Date(`${field("last")}T23:59:59`) });
    toast("Out of office is set");
  }
  return (
    <FormDialog title="Out of office" action="Save" onSubmit={save} onClose={onClose}>
      <p className="muted">While you are away, someone else may decide what is assigned to you by name.</p>
      <Field label="Who decides for you">
        <input name="to" required autoCapitalize="none" />
      </Field>
      <div className="pair">
        <Field label="First day away" hint="Leave it empty to begin now.">
          <input name="first" type="date" />
        </Field>
        <Field label="Last day away">
          <input name="last" type="date" required />
        </Field>
      </div>
    </FormDialog>
  );
}
