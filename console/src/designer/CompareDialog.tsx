import { useState } from "react";
import { path } from "../api/http";
import { useAll, useVersion } from "../api/queries";
import type { Version } from "../api/types";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/states";
import { Diff } from "./Diff";
import type { Draft } from "./useDraft";

export function CompareDialog({ name, draft, onClose }: { name: string; draft: Draft; onClose: () => void }) {
  const versions = useAll<Version>(path`/v1/workflows/${name}/versions`).data ?? [];
  const [chosen, setChosen] = useState<number>();
  const version = chosen ?? versions.find(({ current }) => current)?.version ?? draft.base.version;
  const other = useVersion(name, version);
  function restore() {
    if (other.data) draft.replace(other.data.source);
    onClose();
  }
  return (
    <Dialog title="Compare" wide onClose={onClose}>
      <div className="dialog-body">
        <Field label="What this draft changes from">
          <select value={version} onChange={(event) => setChosen(Number(event.target.value))}>
            {versions.map((v) => (
              <option key={v.version} value={v.version}>
                Version {v.version} {v.current && "(current)"}
              </option>
            ))}
          </select>
        </Field>
        <Loaded query={other}>{({ source }) => <Diff before={source} after={draft.text} />}</Loaded>
      </div>
      <footer>
        <Button disabled={!other.data || other.data.source === draft.text} onClick={restore}>
          Replace the draft with version {version}
        </Button>
        <Button look="primary" onClick={onClose}>
          Close
        </Button>
      </footer>
    </Dialog>
  );
}
