import { Code, GitCompare, Redo2, Rocket, Undo2 } from "lucide-react";
import { useEffect } from "react";
import { Link } from "react-router";
import { Badge } from "../ui/Badge";
import { Button, IconButton } from "../ui/Button";
import { DialogButton } from "../ui/DialogButton";
import { count, joinFacts } from "../ui/format";
import { CompareDialog } from "./CompareDialog";
import { PublishDialog } from "./PublishDialog";
import type { Check } from "./useCheck";
import type { Draft } from "./useDraft";

interface Props {
  name: string;
  draft: Draft;
  check: Check;
  showYaml: boolean;
  onShowYaml: (show: boolean) => void;
}

export function Toolbar({ name, draft, check, showYaml, onShowYaml }: Props) {
  const { undo, redo, base } = draft;
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      // A field's box has its own undo, as its text is not in the draft yet.
      const inField = (event.target as Element).matches("input, textarea:not(.yaml *)");
      if (inField || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
      event.preventDefault(); // or the browser undoes the last typing in the YAML as well
      (event.shiftKey ? redo : undo)?.();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [undo, redo]);
  const problems = check.verdict?.problems.length;
  return (
    <header className="workspace-bar">
      <title>{`${name} · Stride`}</title>
      <Link to="/designer">Designer</Link>
      <h1 className="clip">{name}</h1>
      <span role="status">
        {problems !== undefined &&
          (problems === 0 ? <Badge status="valid" tone="good" /> : <Badge status={count(problems, "problem")} tone="bad" />)}
      </span>
      <span className="muted">
        {base.version === 0 ? "Not published yet" : joinFacts(`Version ${base.version}`, draft.changed && "edited")}
      </span>
      <div className="actions">
        <IconButton icon={Undo2} label="Undo" disabled={!undo} onClick={undo} />
        <IconButton icon={Redo2} label="Redo" disabled={!redo} onClick={redo} />
        <Button icon={Code} aria-pressed={showYaml} onClick={() => onShowYaml(!showYaml)}>
          YAML
        </Button>
        <DialogButton
          icon={GitCompare}
          disabled={base.version === 0}
          dialog={(onClose) => <CompareDialog {...{ name, draft, onClose }} />}
        >
          Compare
        </DialogButton>
        <DialogButton icon={Rocket} look="primary" dialog={(onClose) => <PublishDialog {...{ name, draft, check, onClose }} />}>
          Publish
        </DialogButton>
      </div>
    </header>
  );
}
