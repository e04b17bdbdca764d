import { X } from "lucide-react";
import { casesAt, nodesOf, type Path } from "../graph/picture";
import { IconButton } from "../ui/Button";
import { addCase, clear, setCondition } from "./edits";
import { setAt } from "./splice";
import { TextBox } from "./TextBox";
import type { Draft } from "./useDraft";
import { quote } from "./yaml";

/** The cases of a route. It does by keyboard all that drawing a line does. */
export function RouteEditor({ draft, route }: { draft: Draft; route: Path }) {
  const cases = casesAt(draft.reading.definition, route).filter(({ to, at }) => to !== "" || at !== route);
  return (
    <>
      {cases.map(({ to, when, at, nameAt }, i) => (
        <div key={i} className="case">
          <TextBox
            className="mono"
            name="when"
            aria-label={`Condition for going to ${to}`}
            placeholder={when === "" ? "amount > 5000" : i > 0 && route.at(-1) !== "branches" ? "else" : "always"}
            value={when ?? ""}
            onCommit={(condition) => draft.edit((text) => setCondition(text, route, i, condition))}
          />
          <NodeChoice draft={draft} value={to} onChange={(node) => draft.edit((text) => setAt(text, nameAt, quote(node)))} />
          <IconButton icon={X} label={`Remove the line to ${to}`} onClick={() => draft.edit((text) => clear(text, at))} />
        </div>
      ))}
      <NodeChoice
        draft={draft}
        value=""
        none={cases.length === 0 ? "Go to…" : "Add a line to…"}
        onChange={(node) => draft.edit((text) => addCase(text, route, node))}
      />
    </>
  );
}

interface ChoiceProps {
  draft: Draft;
  value: string;
  /** The words for no node, if that may be chosen. */
  none?: string;
  onChange: (node: string) => void;
}

export function NodeChoice({ draft, value, none, onChange }: ChoiceProps) {
  const names = new Set([...nodesOf(draft.reading.definition).keys(), value].filter(Boolean));
  return (
    <select aria-label={none ?? "Go to"} value={value} onChange={(event) => onChange(event.target.value)}>
      {none && <option value="">{none}</option>}
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
