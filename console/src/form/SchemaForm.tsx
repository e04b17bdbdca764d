import { Plus, Trash2 } from "lucide-react";
import { member, textOf } from "../api/json";
import { Button, IconButton } from "../ui/Button";
import { Field } from "../ui/Field";
import { choicesOf, rowOf, type Draft, type Group, type Input, type Rows } from "./draft";

interface Props<T extends Draft> {
  draft: T;
  onChange: (draft: Draft) => void;
  /** Whether the browser refuses an empty input that is required. */
  insist: boolean;
}

export function SchemaForm({ draft, onChange, insist = true }: Omit<Props<Draft>, "insist"> & { insist?: boolean }) {
  const rest = { onChange: (next: Draft) => onChange({ ...next, touched: true }), insist: insist && draft.required };
  if (draft.kind === "group") return <Members draft={draft} {...rest} />;
  if (draft.kind === "rows") return <RowList draft={draft} {...rest} />;
  return (
    <Field label={draft.label} hint={textOf(member(draft.schema, "description"))} optional={!draft.required}>
      <Control draft={draft} {...rest} />
    </Field>
  );
}

function Members({ draft, onChange, insist }: Props<Group>) {
  return draft.members.map(([name, item], i) => {
    const change = (next: Draft) => onChange({ ...draft, members: draft.members.with(i, [name, next]) });
    const form = <SchemaForm key={name} draft={item} insist={insist} onChange={change} />;
    if (item.kind !== "group" && item.kind !== "rows") return form;
    return (
      <fieldset key={name}>
        <legend>{item.label}</legend>
        {form}
      </fieldset>
    );
  });
}

function RowList({ draft, onChange }: Props<Rows>) {
  const change = (rows: Draft[]) => onChange({ ...draft, rows });
  return (
    <>
      {draft.rows.map((row, i) => (
        <div key={i} className="form-row">
          <div>
            <SchemaForm draft={row} onChange={(next) => change(draft.rows.with(i, next))} />
          </div>
          <IconButton icon={Trash2} label={`Remove item ${i + 1}`} onClick={() => change(draft.rows.toSpliced(i, 1))} />
        </div>
      ))}
      <Button icon={Plus} onClick={() => change([...draft.rows, rowOf(draft.schema)])}>
        Add an item
      </Button>
    </>
  );
}

function Control({ draft, onChange, insist }: Props<Input>) {
  const common = {
    value: draft.text,
    required: insist,
    onChange: (event: { target: { value: string } }) => onChange({ ...draft, text: event.target.value }),
  };
  switch (draft.kind) {
    case "choice":
      return (
        <select {...common}>
          <option value="">Choose…</option>
          {choicesOf(draft.schema).map((choice, i) => (
            <option key={i} value={JSON.stringify(choice)}>
              {typeof choice === "boolean" ? (choice ? "Yes" : "No") : textOf(choice)}
            </option>
          ))}
        </select>
      );
    case "json":
      return <textarea {...common} className="mono" rows={4} spellCheck={false} placeholder="JSON" />;
    case "number": // as text, since an input of the type number rounds
      return <input {...common} inputMode="decimal" autoComplete="off" />;
    case "text":
      return member(draft.schema, "format") === "date" ? <input {...common} type="date" /> : <textarea {...common} rows={1} />;
  }
}
