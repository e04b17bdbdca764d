import { Trash2 } from "lucide-react";
import { useState } from "react";
import { textOf } from "../api/json";
import { at, nodesOf, type Path } from "../graph/picture";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { humanize } from "../ui/format";
import { Notice } from "../ui/states";
import { removeNode, renameNode } from "./edits";
import { FieldEditor } from "./FieldEditor";
import { nodeFields, workflowFields, type FieldSpec } from "./fields";
import { TextBox } from "./TextBox";
import type { Draft } from "./useDraft";

interface Props {
  draft: Draft;
  selected?: string;
  onPick: (id?: string) => void;
}

export function Inspector({ draft, selected = "", onPick }: Props) {
  const { definition } = draft.reading;
  // Unlike its name, this stays when a node is renamed, and so does the focus.
  const place = [...nodesOf(definition).keys()].indexOf(selected);
  if (definition === undefined) {
    return (
      <div className="pane">
        <Notice tone="warn">The fields come back once the YAML can be read.</Notice>
      </div>
    );
  }
  return (
    <div className="pane inspector">
      {place >= 0 ? (
        <NodeInspector key={place} draft={draft} name={selected} onPick={onPick} />
      ) : (
        <>
          <header>
            <h2>Workflow</h2>
            <p className="muted">Choose a node to edit its fields.</p>
          </header>
          <Fields draft={draft} path={[]} specs={workflowFields} />
        </>
      )}
    </div>
  );
}

function NodeInspector({ draft, name, onPick }: Omit<Props, "selected"> & { name: string }) {
  const type = textOf(at(draft.reading.definition, ["nodes", name, "type"]));
  const { about, fields } = nodeFields(type);
  function rename(newName: string) {
    if (draft.edit((text) => renameNode(text, name, newName.trim()))) onPick(newName.trim());
  }
  return (
    <>
      <header>
        <h2>{humanize(type)}</h2>
        <p className="muted">{about}</p>
      </header>
      <Field label="Name">
        <TextBox name="node" value={name} onCommit={rename} />
      </Field>
      <Fields draft={draft} path={["nodes", name]} specs={fields} />
      <Button icon={Trash2} onClick={() => draft.edit((text) => removeNode(text, name))}>
        Delete this node
      </Button>
    </>
  );
}

function Fields({ draft, path, specs }: { draft: Draft; path: Path; specs: FieldSpec[] }) {
  const [added, setAdded] = useState<string[]>([]);
  const isShown = ({ name, main }: FieldSpec) =>
    main || added.includes(name) || at(draft.reading.definition, [...path, name]) !== undefined;
  const more = specs.filter((spec) => !isShown(spec));
  return (
    <>
      {specs.filter(isShown).map((spec) => (
        <FieldEditor key={spec.name} draft={draft} path={[...path, spec.name]} spec={spec} />
      ))}
      {more.length > 0 && (
        <select aria-label="Add a field" value="" onChange={(event) => setAdded([...added, event.target.value])}>
          <option value="">Add a field…</option>
          {more.map(({ name }) => (
            <option key={name} value={name}>
              {humanize(name)}
            </option>
          ))}
        </select>
      )}
    </>
  );
}
