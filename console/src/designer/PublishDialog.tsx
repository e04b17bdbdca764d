import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { path, send } from "../api/http";
import type { Publication } from "../api/types";
import { FormDialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { designerRoute } from "../ui/links";
import { ErrorNotice, Loaded, Notice } from "../ui/states";
import { toast } from "../ui/toast";
import { readCurrent } from "./current";
import { Diff } from "./Diff";
import type { Check } from "./useCheck";
import type { Draft } from "./useDraft";

interface Props {
  /** The workflow that was opened. The draft may have been given another name since. */
  name: string;
  draft: Draft;
  check: Check;
  onClose: () => void;
}

export function PublishDialog({ name: opened, draft, check, onClose }: Props) {
  const navigate = useNavigate();
  const name = check.verdict?.name ?? opened;
  const current = useQuery({ queryKey: ["current", name], queryFn: () => readCurrent(name), gcTime: 0 });
  const problems = check.current ? check.verdict?.problems.length : undefined;

  async function publish() {
    const { version } = await send<Publication>("PUT", path`/v1/workflows/${name}`, draft.text);
    toast(`Published ${name}, version ${version}`);
    if (name === opened) draft.setBase({ version, source: draft.text });
    else await navigate(designerRoute(name));
  }

  return (
    <FormDialog
      title={`Publish ${name}`}
      action="Publish"
      wide
      disabled={problems !== 0 || !current.data}
      onSubmit={publish}
      onClose={onClose}
    >
      <p>New runs will use this version at once. Runs under way keep theirs.</p>
      <ErrorNotice error={check.error} />
      {!!problems && <Notice tone="bad">It has {count(problems, "problem")} to mend first.</Notice>}
      <Loaded query={current}>
        {({ version, source }) => (
          <>
            {version > 0 && (name !== opened || version !== draft.base.version) && (
              <Notice tone="warn">
                This replaces version {version}, which is not the one that you began from. Read the differences.
              </Notice>
            )}
            <Diff before={version > 0 ? source : ""} after={draft.text} />
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
