import { textOf } from "../api/json";
import { at, type Path } from "../graph/picture";
import { Field } from "../ui/Field";
import { humanize } from "../ui/format";
import { clear } from "./edits";
import type { FieldSpec } from "./fields";
import { NodeChoice, RouteEditor } from "./RouteEditor";
import { setAt } from "./splice";
import { TextBox } from "./TextBox";
import type { Draft } from "./useDraft";
import { parse, quote, sourceAt } from "./yaml";

interface Props {
  draft: Draft;
  path: Path;
  spec: FieldSpec;
}

export function FieldEditor({ draft, path, spec }: Props) {
  const label = humanize(spec.name);
  if (spec.kind !== "route" && spec.kind !== "deadline") {
    return (
      <Field label={label} hint={spec.hint}>
        <Control draft={draft} path={path} spec={spec} />
      </Field>
    );
  }
  return (
    <div className="field" role="group" aria-label={label}>
      <span className="field-label">{label}</span>
      {spec.kind === "deadline" && (
        <Control draft={draft} path={[...path, "after"]} spec={{ ...spec, kind: "text", fallback: "After, such as 3d" }} />
      )}
      <RouteEditor draft={draft} route={spec.kind === "deadline" ? [...path, "to"] : path} />
      <small>{spec.hint}</small>
    </div>
  );
}

function listOf(lines: string) {
  const items = lines
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  return items.length === 0 ? "" : `[${items.map(quote).join(", ")}]`;
}

function Control({ draft, path, spec: { name, kind, fallback, choices } }: Props) {
  const value = at(draft.reading.definition, path);
  function set(yaml: string) {
    draft.edit((text) => {
      const [fault] = parse(yaml).errors;
      if (fault) throw new Error(`${humanize(name)} is not YAML: ${fault.message.split("\n", 1).join("")}`);
      return yaml === "" ? clear(text, path) : setAt(text, path, yaml);
    });
  }
  const setText = (text: string) => set(text && quote(text));
  switch (kind) {
    case "node":
      return <NodeChoice draft={draft} value={textOf(value)} none="None" onChange={setText} />;
    case "choice":
      return (
        <select name={name} value={textOf(value)} onChange={(event) => set(event.target.value)}>
          <option value="">{fallback ? `Default (${fallback})` : "Default"}</option>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      );
    case "lines": {
      const lines = [value ?? []].flat().map(textOf).join("\n");
      return (
        <TextBox name={name} multiline placeholder="One on each line" value={lines} onCommit={(text) => set(listOf(text))} />
      );
    }
    case "yaml":
      return (
        <TextBox
          name={name}
          multiline
          className="mono"
          placeholder={fallback || "YAML"}
          value={sourceAt(draft.reading, path)}
          onCommit={(text) => set(text.trim())}
        />
      );
    default:
      return <TextBox name={name} placeholder={fallback} value={textOf(value)} onCommit={setText} />;
  }
}
